"""Widgets made from the declarations of a `Settings` class."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import qt
from slicer.i18n import tr as _
from slicer.i18n import translate

from appearance_models.settings import Declaration

from .bindings import accessOf, setChoices
from .Section import Section


class SettingsForm:
    """Fills an empty widget with one row for each setting that `labels` names, bound to a `SettingsValue`.

    `widgets` holds them by the setting's name. A number that may be automatic is so at its lowest position.
    """

    def __init__(
        self,
        section: Section,
        container: qt.QWidget,
        owner: object,
        attribute: str,
        labels: Mapping[str, str],
        choiceTexts: Mapping[str, str] | None = None,
    ) -> None:
        self._owner, self._attribute = owner, attribute
        self._declarations = getattr(owner, attribute).declarations()
        self.widgets = {name: _widget(self._declarations[name], choiceTexts or {}) for name in labels}
        layout = qt.QFormLayout(container)
        layout.setContentsMargins(0, 0, 0, 0)
        for name, widget in self.widgets.items():
            widget.toolTip = translate("AppearanceModels", self._declarations[name].help)
            layout.addRow(labels[name], widget)
            section.on(widget, accessOf(widget).signal, lambda name=name: self._read(name))  # type: ignore[misc]
        section.afterRefresh(self._show)

    def _read(self, name: str) -> None:
        declaration, widget = self._declarations[name], self.widgets[name]
        value: Any = accessOf(widget).read(widget)
        if declaration.default is None and declaration.limits and value < declaration.limits[0]:
            value = None
        setattr(self._owner, self._attribute, replace(getattr(self._owner, self._attribute), **{name: value}))

    def _show(self) -> None:
        settings = getattr(self._owner, self._attribute)
        for name, widget in self.widgets.items():
            value = getattr(settings, name)
            accessOf(widget).write(widget, widget.minimum if value is None and hasattr(widget, "minimum") else value)


def _widget(declaration: Declaration, choiceTexts: Mapping[str, str]) -> qt.QWidget:
    if declaration.kind is bool:
        return qt.QCheckBox()
    if declaration.choices:
        box = qt.QComboBox()
        setChoices(
            box, [(choiceTexts.get(choice, choice[0].upper() + choice[1:]), choice) for choice in declaration.choices]
        )
        return box
    low, high = declaration.limits or (0, 2**31 - 1)
    spinner, least = (qt.QSpinBox(), 1.0) if declaration.kind is int else (qt.QDoubleSpinBox(), 0.01)
    if declaration.kind is float:
        spinner.decimals = max(2, -math.floor(math.log10(low))) if low > 0 else 2
        spinner.singleStep = 0.05 if high - low <= 2 else 0.5
        least = 10**-spinner.decimals
    if declaration.default is None:
        spinner.specialValueText = _("Automatic")
        low -= least
    spinner.setRange(declaration.kind(low), declaration.kind(high))
    spinner.keyboardTracking = False
    return spinner
