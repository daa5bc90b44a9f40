"""The self-contained HTML report, and the route map that it draws."""

from wayfield.report.content import Anomaly, CameraReport, Trail

__all__ = ["Anomaly", "CameraReport", "Trail"]
