"""The dock's choice of the guideline to score by."""

from qtpy.QtWidgets import QComboBox

from napari_wheresee.assays import assays_for
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.session import SlideSession


class AssayChoice(QComboBox):
    """It stays as it is from slide to slide, unless a slide was scored by another assay."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.setToolTip("The guideline whose classes and rule give the score.")
        self.activated.connect(self._chosen)

    def show_choices(self) -> None:
        model = self._desk.model
        self.clear()
        for assay in assays_for(model.config.marker, model.config.classes):
            self.addItem(assay.title, assay.name)
        self.setCurrentIndex(self.findData(model.method.assay))
        self.setVisible(self.count() > 1 and self._desk.session is not None)

    def take_up(self, session: SlideSession) -> None:
        basis, config = session.findings.basis, self._desk.model.config
        if (
            basis
            and basis.method.assay
            and basis.assay in assays_for(config.marker, config.classes)
        ):
            self._desk.model = self._desk.model.for_assay(basis.method.assay)

    def _chosen(self, index: int) -> None:
        with self._desk.acting():
            self._desk.model = self._desk.model.for_assay(self.itemData(index))
