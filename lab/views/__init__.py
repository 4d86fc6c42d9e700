"""Pictures of traces and measurements, as HoloViews objects or escaped HTML. Nothing here keeps state."""
