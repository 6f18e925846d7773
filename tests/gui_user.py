"""The one way in which tests work the dock."""

from contextlib import contextmanager

import napari
import numpy as np
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox, QSlider

from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import new_window, open_dock
from napari_wheresee.plugin.layers.coordinates import to_data

_LEFT = Qt.MouseButton.LeftButton


class User:
    """Does what a person at the window would, with real clicks, and knows where things are."""

    def __init__(self, qtbot, monkeypatch):
        self._qtbot, self._monkeypatch = qtbot, monkeypatch
        self.viewer = self._dock = None

    def start_wheresee_view(self):
        self.start_napari(viewer=new_window()[0])

    def start_napari(self, with_dock=True, viewer=None):
        self.viewer = viewer or napari.Viewer()
        self.viewer.window.resize(1366, 740)
        with self._qtbot.waitExposed(self.viewer.window._qt_window):
            pass
        self.layers, self.canvas = self.viewer.layers, self.viewer.window._qt_viewer.canvas.native
        if with_dock:
            self.open_dock()

    def open_dock(self):
        self._dock = dock = open_dock(self.viewer)
        self.details, self.scoring, self.status = dock.details, dock.score, dock.messages
        self.cell_tools, self.navigator, self.welcome = (
            dock.cell_tools,
            dock.navigator,
            dock.welcome,
        )
        pages = [each for each in dock.pages.values() if each.title != "Case"]
        self.case, self.beside = dock.pages["Case"], dock.beside
        self.tile_page, self.slide_page, self.array, self.table_page, self.tray, self.study = pages
        self.sign_off, self.regions = self.slide_page.sign_off, self.slide_page.regions
        self.form = self.sign_off.form
        self.wait_until(dock.isVisible)

    @property
    def dock(self):
        return self._dock

    def quit(self):
        if self.viewer is not None:
            self.viewer.close()
            self.viewer = None

    def remove_dock(self):
        self.viewer.window.remove_dock_widget(self._dock)
        self.wait(50)

    def hide_dock(self):
        """Returns the errors that it caused."""
        with self._qtbot.captureExceptions() as raised:
            self._dock.hide()
        return raised

    @property
    def session(self):
        return self._dock.state.session

    @property
    def entry(self):
        return self._dock.state.entry

    @property
    def findings(self):
        return self.session.findings

    @property
    def review(self):
        return self.findings.review

    @property
    def current_tile(self):
        return self._dock.state.current_tile()

    @property
    def message(self):
        return self.status.message.text()

    @property
    def page(self):
        return self._dock.tabs.currentWidget()

    @property
    def headline(self):
        """Of the page on show."""
        return self.page.headline.title.text()

    @property
    def to_do(self):
        return [each.text for each in self.page.to_do.items]

    @property
    def standing(self):
        return self._dock.tabs.tabText(self._dock.tabs.indexOf(self.slide_page))

    @property
    def listed(self):
        return [(each.name, each.class_name, each.score) for each in self.regions.rows]

    @property
    def is_waiting(self):
        return self._dock.state.is_busy or self._dock.state.camera.is_gliding

    def wait(self, milliseconds):
        self._qtbot.wait(milliseconds)

    def wait_until(self, condition, seconds=60):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * seconds)

    def settle(self):
        self.wait(1)
        self.wait_until(lambda: not self.is_waiting, 180)

    def wait_for_cancelled_work(self):
        self.wait_until(lambda: not any(job.unfinished for job in self._dock.state.jobs))

    def open(self, path):
        (layer,) = self.viewer.open(path, plugin=PLUGIN_NAME)
        return self.wait_for(layer)

    def wait_for(self, layer):
        self.layer = layer
        self.wait_until(lambda: self.session and self.session.layer is layer, 5)
        return layer

    def close_slides(self):
        self.layers.clear()
        self.wait_until(lambda: self.session is None, 5)

    def look_at(self, x, y):
        self.viewer.scene.camera.center = self.layer.data_to_world(to_data((x, y)))

    def click(self, widget, **where):
        assert widget.isVisible()
        self._qtbot.mouseClick(widget, _LEFT, **where)

    def activate(self, control):
        """A button, or the words of an item of the dock's menu."""
        if isinstance(control, str):
            self.choose_from(self._dock.menu.button, control)
        else:
            self.click(control)

    def choose_folder(self, control, folder):
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
        self.activate(control)

    def open_tray(self, folder):
        self.choose_folder("Open a folder…", folder)

    def export(self, path, kind="Report", anonymous=False):
        """Returns the name that was proposed."""
        asked, form = [], self._dock.export
        self._monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *given: asked.append(given[2]) or (str(path), "")
        )
        self.activate("Export…")
        self.pick(form["kind"], kind)
        if form.value.is_anonymous != anonymous:
            self.press(" ", on=form["is_anonymous"])
        self.click(form.save)
        return asked[0]

    def choose_file(self, control, path, item=None):
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))
        self.choose_from(control, item) if item else self.activate(control)
        self.settle()

    def import_regions(self, path):
        self.choose_file(self.regions.other, path, "Import…")

    def choose_from(self, button, text):
        self.click(button)
        self.choose(text)

    @property
    def menu_items(self):
        actions = QApplication.activePopupWidget().actions()
        return {each.text().partition("\t")[0]: each for each in actions if each.text()}

    def choose(self, text):
        """The item of the open menu that starts so."""
        menu = QApplication.activePopupWidget()
        (action,) = (each for words, each in self.menu_items.items() if words.startswith(text))
        assert action.isEnabled()
        self.click(menu, pos=menu.actionGeometry(action).center())
        self.settle()

    def choose_within(self, button, submenu, text):
        self.click(button)
        menu = QApplication.activePopupWidget()
        (action,) = (
            e for e in self.menu_items[submenu].menu().actions() if e.text().startswith(text)
        )
        menu.close()
        action.trigger()
        self.settle()

    def show_beside(self, title):
        self.choose_within(self._dock.menu.button, "Show beside", title.replace("&", "&&"))
        self.settle()

    @property
    def sections(self):
        self.turn_to(self.case)
        rows = self.case.table.rows
        return [tuple(column.text(each) for column in rows.columns) for each in rows.items]

    def open_section(self, title):
        place = [each[0] for each in self.sections].index(title)
        self.click_row(self.case.table, place)
        self.hit("Return", self.case.table)
        self.settle()
        self.settle()
        self.layer = self.session.layer

    def draw_circle(self, kind, x, y, radius):
        self.click(self.regions.buttons[kind])
        self.drag(
            *((x + radius * np.cos(a), y + radius * np.sin(a)) for a in np.arange(0, 6.2, 0.45))
        )

    def do(self, words):
        """Click the thing to do that holds these words."""
        rows = self.page.to_do.rows
        for more in (each for each in rows if each.text().endswith("more to do…")):
            self.click(more)
        (row,) = (each for each in rows if words in each.text())
        self.click(row)
        self.settle()

    def change_region(self, name, item):
        self.click_row(self.regions.table, [each[0] for each in self.listed].index(name))
        self.settle()
        self.choose_from(self.regions.change, item)

    def draw(self, kind, left, top, right, bottom):
        self.click(self.regions.buttons[kind])
        self.drag((left, top), (right, top), (right, bottom), (left, bottom), (left, top + 30))

    def show_cells(self, is_wanted=True):
        if self.cell_tools.cells.isChecked() != is_wanted:
            self.click(self.cell_tools.cells)
        self.settle()
        return self.cell_tools

    def open_details(self):
        if not self.details.summary.isChecked():
            self.click(self.details.summary)
        return self.details.reading

    def choose_assay(self, title):
        self.pick(self.open_details()["assay"], title)
        self.click(self.details.summary)

    def click_core(self, name):
        (place,) = (at for at, each in self.array.grid.squares.items() if each.core.name == name)
        self.click(self.array.grid, pos=self.array.grid.rect_of(place).center())
        self.settle()

    def read_as(self, name, blind=False):
        self.turn_to(self.study)
        who = self.study.reader.who
        if who.value.is_blind != blind:
            self.click(who["is_blind"], pos=QPoint(8, 8))
        who["name"].clear()
        self.type(who["name"], name, then="Return")
        self.settle()

    @property
    def pages_on_offer(self):
        tabs = self._dock.tabs
        return [tabs.widget(at).title for at in range(tabs.count()) if tabs.isTabVisible(at)]

    def answer_questions(self, yes=True, name=""):
        """Returns the list that the questions are added to."""
        asked, button = [], QMessageBox.StandardButton
        answer = button.Yes if yes else button.No
        self._monkeypatch.setattr(QMessageBox, "question", lambda *a: asked.append(a[2]) or answer)
        self._monkeypatch.setattr(
            QInputDialog, "getText", lambda *a, **_: asked.append(a[2]) or (name, yes)
        )
        return asked

    def point_at(self, x, y):
        self.wait(30)
        self._qtbot.mouseMove(self.canvas, self.on_canvas(x, y))
        self.wait(30)

    @contextmanager
    def sliding(self, name, value):
        """A cut-off, which enters the review once it has come to rest."""
        panel = self.cell_tools.cut_offs
        if not panel.advanced.isChecked():
            self.click(panel.advanced)
        field, slider = panel.sliders.fields[name], panel.sliders[name].findChild(QSlider)
        share = (value - field.min) / (field.max - field.min)
        slider.setValue(round(slider.minimum() + share * (slider.maximum() - slider.minimum())))
        yield
        self.wait(400)
        self.settle()

    def press(self, *keys, on=None):
        """On the canvas, unless told otherwise. Capitals are typed with Shift."""
        for key in keys:
            held = "Shift" if key.isupper() else "No"
            modifier = getattr(Qt.KeyboardModifier, f"{held}Modifier")
            self._qtbot.keyClick(on or self.canvas, key, modifier)
        self.settle()

    def hit(self, key, on):
        """A key with a name, such as Return."""
        self._qtbot.keyClick(on, getattr(Qt.Key, f"Key_{key}"))

    def type(self, field, text, then=None):
        field.selectAll()
        self._qtbot.keyClicks(field, text)
        if then:
            self.hit(then, field)

    def type_where_the_focus_is(self, text):
        for key in text:
            self._qtbot.keyClick(self.viewer.window._qt_window.focusWidget(), key)

    def set_final(self, name, form=None):
        self.pick((form or self.form)["result"], f"Final: {name}")

    def pick(self, choices, text):
        assert choices.findText(text) >= 0
        while (place := choices.findText(text)) != (now := choices.currentIndex()):
            self.hit("Down" if place > now else "Up", choices)
            assert choices.currentIndex() != now

    def on_canvas(self, x, y):
        world, camera = self.session.view.world_of(to_data((x, y))), self.viewer.scene.camera
        down, across = (np.array(world) - camera.center[-2:]) * camera.zoom
        return self.canvas.rect().center() + QPoint(round(across), round(down))

    def click_slide(self, x, y):
        self._dock.state.camera.stop()
        self.click(self.canvas, pos=self.on_canvas(x, y))
        self.settle()

    def drag(self, *points):
        self._qtbot.mousePress(self.canvas, _LEFT, pos=self.on_canvas(*points[0]))
        for point in points[1:]:
            # The canvas drops moves that follow one another too closely.
            self.wait(30)
            self._qtbot.mouseMove(self.canvas, self.on_canvas(*point))
        self.wait(30)
        self._qtbot.mouseRelease(self.canvas, _LEFT, pos=self.on_canvas(*points[-1]))
        self.settle()

    def drag_on(self, widget, start, end):
        self._qtbot.mousePress(widget, _LEFT, pos=start)
        self._qtbot.mouseMove(widget, end)
        self._qtbot.mouseRelease(widget, _LEFT, pos=end)

    def turn_to(self, page):
        tabs = self._dock.tabs
        if page.title not in self.pages_on_offer or not tabs.isVisible():
            self.activate(page.on_request)
        self.click(tabs.tabBar(), pos=tabs.tabBar().tabRect(tabs.indexOf(page)).center())

    def sign_despite_warnings(self):
        self.click(self.form.sign)
        assert self.form.sign.text() == "Sign off anyway"
        self.click(self.form.sign)

    def click_class(self, shares, grade):
        self.click(shares, pos=QPoint(round((grade + 0.5) * shares.width() / 4), 20))
        self.settle()

    def click_row(self, table, row):
        cell = table.rows.index(row, table.columnAt(0))
        self.click(table.viewport(), pos=table.visualRect(cell).center())

    def answer(self):
        self.settle()
        return self.entry.shown

    def score(self, x, y):
        self.look_at(x, y)
        self.click(self.scoring.tile)
        return self.answer()

    def type_mpp(self, text):
        self.type(self.open_details()["pixel_size"], text, then="Return")
        self.click(self.details.summary)

    def boxes(self, name):
        """A shapes layer's rectangles, as slide pixels, by way of world coordinates."""
        shapes = self.layers[name]
        on_slide = [
            np.array([self.layer.world_to_data(shapes.data_to_world(v)) for v in shape]) + 0.5
            for shape in shapes.data
        ]
        return [
            tuple(np.rint([*each.min(0)[::-1], *np.ptp(each, axis=0)[::-1]]).astype(int).tolist())
            for each in on_slide
        ]

    def drawn_pixels(self, layer):
        return layer._slice.image.raw

    def outer_edges(self, layer):
        """In world coordinates. napari's public extent ends at the centres of the last pixels."""
        return layer._extent_world_augmented
