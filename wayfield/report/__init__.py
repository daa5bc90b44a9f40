"""The self-contained HTML report, and the route map that it draws."""

from wayfield.report.content import Anomaly, CameraReport, Published, Trail
from wayfield.report.page import write_report

__all__ = ["Anomaly", "CameraReport", "Published", "Trail", "write_report"]
