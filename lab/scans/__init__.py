"""`lab.scan`, and what is built on it."""

from lab.scans.compaction import compact
from lab.scans.prefixes import scan
from lab.scans.segments import segmented, segmented_scan

__all__ = ["compact", "scan", "segmented", "segmented_scan"]
