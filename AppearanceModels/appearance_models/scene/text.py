"""Slicer's translation function. The slicer-core wheel has no translations."""

try:
    from slicer.i18n import tr as _
except ImportError:
    from gettext import gettext as _

__all__ = ["_"]
