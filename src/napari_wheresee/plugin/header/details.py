"""The slide's name and case, which are always in sight, and the forms that open under them."""

from dataclasses import asdict, dataclass

from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.layers.slide_layers import reopen
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, choice, form_field
from napari_wheresee.plugin.widgets.layouts import column, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Case
from napari_wheresee.review.to_do import Step
from napari_wheresee.scoring.results.decided import Rule
from napari_wheresee.scoring.results.wording import by_each_rule

_NO_PIXEL_SIZE = (
    "This image does not state its pixel size, and the score depends on it. Type it below and "
    "press Enter: scanners give about 0.25 at 40× and 0.5 at 20×."
)
_RULES: tuple[Rule, Rule] = ("guideline", "dominant")


@dataclass
class OnShow:
    slide: int = choice("Slide")


@dataclass
class Reading:
    assay: str | None = choice("Assay", "The guideline whose classes and rule give the score.")
    pixel_size: str = form_field("µm per pixel", "Type a size and press Enter.")
    rule: Rule = choice("Rule")
    colour_profile: bool = form_field("Apply the slide's colour profile")


class Details(QWidget):
    def __init__(self, state: DockState, beside_name: QWidget) -> None:
        super().__init__()
        self._state, self.name = state, Text(style="font-weight: bold; font-size: 11pt;")
        self.slides, self.reading, self.case = Form(OnShow, ["slide"]), Form(Reading), Form(Case)
        self.summary = toggle("", "Change the assay, the pixel size or the case's details.")
        self.summary.setStyleSheet(f"text-align: left; {SMALL_STYLE}")
        for each in (self.name, self.summary):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.warning, self.notes = Text(style=WARNING_STYLE + SMALL_STYLE), Text(style=SMALL_STYLE)
        self._forms = QWidget()
        self._forms.setLayout(column(self.reading, self.case, self.notes))
        title = row((self.name, 1), (self.slides, 1), beside_name)
        self.setLayout(column(title, self.summary, self.warning, self._forms))
        self.summary.toggled.connect(lambda _: self._refresh())
        self.slides.changed.connect(lambda _: state.slides.bring_forward(self.slides.value.slide))
        self.reading.changed.connect(self._apply_reading)
        self.case.changed.connect(lambda _: state.edit(self._keep_case))
        self.reading.entered.connect(lambda _: self.setFocus())
        state.leaving.connect(self.case.finish_typing)
        state.slide_changed.connect(self._use_slide)
        state.step_wanted.connect(self._take_step)
        for signal in (state.slides.listed, state.changed):
            signal.connect(self._refresh)

    def apply_mpp(self) -> bool:
        """Apply the typed pixel size if it was changed. Return False if it cannot be used."""
        session, text = self._state.session, self.reading.value.pixel_size.strip()
        if session is None or text == _format_mpp(session.slide.mpp):
            return True
        # Text that cannot be used stays in the field, to be corrected.
        self.reading["pixel_size"].setModified(True)
        try:
            self._set_mpp(session, float(text.replace(",", ".")))
        except ValueError:
            self._state.show_problem(
                f"The pixel size must be a number, such as 0.25, not {text!r}."
            )
            return False
        except WhereSeeError as error:
            self._state.show_problem(str(error))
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

    def _keep_case(self, editor: Editor) -> None:
        editor.set_case(Case(*(each.strip() for each in asdict(self.case.value).values())))

    def _take_step(self, step: Step) -> None:
        if step is Step.CHECK_DETAILS:
            self.summary.setChecked(True)

    def _use_slide(self) -> None:
        field, session = self.reading["pixel_size"], self._state.session
        field.setText(_format_mpp(session.slide.mpp) if session else "")
        if session and session.slide.mpp is None:
            self._refresh()
            field.setFocus()

    def _refresh(self) -> None:
        state, session, names = self._state, self._state.session, self._state.slides.names
        self.slides.setVisible(len(names) > 1)
        self.name.display(None if names[1:] else session.layer.name if session else "WhereSee")
        self.summary.setVisible(session is not None)
        lacks_size = bool(session and not session.slide.mpp)
        self._forms.setVisible(lacks_size or bool(session and self.summary.isChecked()))
        self.warning.display(_NO_PIXEL_SIZE * lacks_size)
        if session is None:
            return
        self.slides.offer("slide", {name: place for place, name in enumerate(names)})
        self.slides["slide"].setCurrentText(session.layer.name)
        reader, case, mpp = session.editor.reader, session.editor.review.case, session.slide.mpp
        row, signed = state.cases.row, session.editor.review.signed
        assay = session.findings.assay if signed else state.model.assay
        marker = assay.title if assay else state.model.config.marker
        facts = (
            reader.name + ", blind" * reader.is_blind,
            " ".join(filter(None, (case.accession or "No case", case.block))),
            row.assay if row and state.is_guide else marker,
            mpp and f"{_format_mpp(mpp)} µm/px",
        )
        words = " · ".join(str(each) for each in facts if each).replace("&", "&&")
        self.summary.setText(f"▾ {words}")
        self.case.show_values(**asdict(case))
        self.case.setEnabled(not session.editor.obstacle)
        self.reading.setEnabled(lacks_size or not signed)
        self.case.setVisible(self.summary.isChecked())
        if not self._forms.isHidden():
            self._show_reading(session)

    def _show_reading(self, session: SlideSession) -> None:
        model, slide, form = self._state.model, session.slide, self.reading
        alone = (
            {} if model.for_assay(None).assay else {f"{model.config.marker}, the model alone": None}
        )
        form.offer("assay", alone | {each.title: each.name for each in model.assays})
        result = session.findings.brief
        form.offer("rule", dict(zip(by_each_rule(result), _RULES, strict=True)))
        signed_as = session.editor.review.signed and session.findings.assay
        assay = signed_as.name if signed_as else model.method.assay
        form.show_values(assay=assay, rule=result.rule or _RULES[0])
        form.show_values(colour_profile=bool(slide.profile_applied))
        has_rules = result.guideline_score and result.dominant_score
        form.show_only(rule=has_rules, colour_profile=slide.profile_applied is not None)
        self.notes.display(" ".join((*slide.notes, model.description)) * self.summary.isChecked())

    def _apply_reading(self, name: str) -> None:
        state, said = self._state, self.reading.value
        if name == "pixel_size":
            self.apply_mpp()
        elif name == "assay":
            # The assay stays from slide to slide, unless a slide was scored by another.
            state.use_model(state.model.for_assay(said.assay))
        elif name == "rule":
            state.edit(lambda editor: editor.set_rule(said.rule))
        elif state.session:
            with state.acting():
                reopen(state.session.layer, said.colour_profile)
                state.slides.catch_up()


def _format_mpp(mpp: float | None) -> str:
    return f"{mpp:.4g}" if mpp else ""
