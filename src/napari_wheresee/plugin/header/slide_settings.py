"""Which slide is current, and its assay, pixel size and colour profile."""

from qtpy.QtWidgets import QCheckBox, QLabel, QLineEdit, QSizePolicy, QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.layers.slide_layers import reopen
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.layouts import column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text

_NO_PIXEL_SIZE = (
    "This image does not state its pixel size, and the score depends on it. Type it above and "
    "press Enter: scanners give about 0.25 at 40× and 0.5 at 20×."
)


class SlideSettings(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.slides, self.assay, self.mpp = Choices(), Choices(), QLineEdit()
        self.slides.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.assay.setToolTip("The guideline whose classes and rule give the score.")
        self.mpp.setToolTip("Micrometres per pixel. Type a size and press Enter.")
        self.mpp.setPlaceholderText("unknown")
        self.mpp.setFixedWidth(74)
        self.warning = Text(style=WARNING_STYLE + SMALL_STYLE)
        self.profile = QCheckBox("Apply the slide's colour profile")
        sizes = row(self.assay, None, self.mpp, QLabel("µm/px"))
        self.setLayout(column(self.slides, sizes, self.warning, self.profile))
        self.slides.activated.connect(state.slides.bring_forward)
        self.assay.activated.connect(self._assay_chosen)
        self.mpp.editingFinished.connect(self.apply_mpp)
        self.mpp.returnPressed.connect(self.setFocus)
        on_click(self.profile, self._profile_toggled)
        state.slides.listed.connect(self._list_slides)
        state.slide_changed.connect(self._refresh)

    def apply_mpp(self) -> bool:
        """Apply the field if it was changed. False if it holds no usable size."""
        session, text = self._state.session, self.mpp.text().strip()
        if session is None or text == _as_typed(session.slide.mpp):
            return True
        try:
            self._set_mpp(session, float(text.replace(",", ".")))
        except ValueError:
            self._state.say(f"The pixel size must be a number, such as 0.25, not {text!r}.")
            return False
        except WhereSeeError as error:
            self._state.say(str(error))
            return False
        return True

    def _set_mpp(self, session: SlideSession, mpp: float) -> None:
        state, centre, scale = self._state, session.view.centre, session.layer.scale[-1]
        session.set_mpp(mpp)
        # The picture stays where it is while the world is rescaled under it.
        middle, _ = session.view.framing(Box.around(*centre, 2, 2).corners, 1)
        state.camera.jump(middle, state.viewer.scene.camera.zoom * abs(scale) / mpp)
        state.slides.catch_up()
        session.remember_mpp()

    def _list_slides(self, names: list[str], current: int) -> None:
        self.slides.clear()
        self.slides.addItems(names)
        self.slides.setCurrentIndex(current)
        self.slides.setVisible(len(names) > 1)

    def _refresh(self) -> None:
        session, model = self._state.session, self._state.model
        self.setVisible(session is not None)
        if session is None:
            return
        slide = session.slide
        self.assay.clear()
        if model.for_assay(None).assay is None:
            self.assay.addItem(f"{model.config.marker}, the model alone", None)
        for assay in model.assays:
            self.assay.addItem(assay.title, assay.name)
        self.assay.setCurrentIndex(max(0, self.assay.findData(model.method.assay)))
        self.mpp.setText(_as_typed(slide.mpp))
        self.warning.say(" ".join((*slide.warnings, *[_NO_PIXEL_SIZE] * (not slide.mpp))))
        if slide.mpp is None:
            self.mpp.setFocus()
        self.profile.setChecked(bool(slide.profile_applied))
        self.profile.setVisible(slide.profile_applied is not None)

    def _assay_chosen(self, index: int) -> None:
        """It stays from slide to slide, unless a slide was scored by another."""
        self._state.use_model(self._state.model.for_assay(self.assay.itemData(index)))

    def _profile_toggled(self) -> None:
        try:
            if self._state.session:
                reopen(self._state.session.layer, self.profile.isChecked())
        except WhereSeeError as error:
            self._refresh()
            self._state.say(str(error))


def _as_typed(mpp: float | None) -> str:
    return f"{mpp:.4g}" if mpp else ""
