"""The pages of the dashboard, and the state that each visitor has."""
