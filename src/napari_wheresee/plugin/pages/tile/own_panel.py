"""The part of the dock that appears once a user's own caption model is chosen."""

from qtpy.QtWidgets import QWidget

from napari_wheresee.captions.bags.captioned import Captioned
from napari_wheresee.plugin.pages.tile.caption_view import CaptionView
from napari_wheresee.plugin.widgets.layouts import button, column, row
from napari_wheresee.plugin.widgets.menus import Item, menu_button
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text


class OwnPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tile_button, self.stop_button = button("Caption tile"), button("Stop")
        tip = "The selected shape, or else one that you now draw."
        self.region_button = button("Caption region", tip)
        self.status = Text()
        self.headline = Text(style="font-size: 13pt; font-weight: bold;")
        self.caption = CaptionView()
        self.about = Text(style=SMALL_STYLE)
        changes = (
            Item("Edit the caption", self.caption.edit),
            Item("Restore it", self.caption.restore),
        )
        self.change = menu_button("Change", lambda: changes)
        buttons = row(self.tile_button, self.region_button, self.stop_button, self.change)
        self.setLayout(column(buttons, self.status, self.headline, self.caption, self.about))
        self.show_work(None)
        self.show_region(None)
        self.hide()

    def show_work(self, status: str | None) -> None:
        self.status.display(status)
        self.stop_button.setVisible(bool(status))
        for each in (self.tile_button, self.region_button):
            each.setEnabled(not status)

    def show_region(self, region: Captioned | None) -> None:
        self.change.setVisible(region is not None)
        if region is None:
            for part in (self.headline, self.caption, self.about):
                part.hide()
            return
        self.headline.display(f"Region {region.number}")
        self.caption.show_caption(region.caption, region.phrases, region.edit)
        self.about.display(
            f"Patches read: {len(region.patches)}. Green is where the model looked. Nothing checks "
            f"this caption. {region.model.description}"
        )
