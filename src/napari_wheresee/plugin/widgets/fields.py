"""The lines that a person types into when signing."""

from qtpy.QtWidgets import QLineEdit

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.review.reviewer import reviewer


def line_edit(placeholder: str) -> QLineEdit:
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    return field


def percent_in(field: QLineEdit) -> float | None:
    text = field.text().strip().removesuffix("%").replace(",", ".")
    try:
        return float(text) if text else None
    except ValueError:
        raise WhereSeeError("The percentage must be a number from 0 to 100.") from None


class NameField(QLineEdit):
    """A reader's own review is signed with that reader's name, and no other."""

    def __init__(self) -> None:
        super().__init__(reviewer())
        self.setPlaceholderText("Your name")

    def show_reader(self, reader: str) -> None:
        if reader or self.isReadOnly():
            self.setText(reader or reviewer())
        self.setReadOnly(bool(reader))
