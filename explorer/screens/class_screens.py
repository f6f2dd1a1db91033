"""The screens of a class that are no lesson's: the lecturer's own, and the titles of lessons."""

from explorer.lessons.class_slides import LessonTitle, PdfPage, title_of
from explorer.screens.screen import Screen
from explorer.spec.classes import OwnSlide


def screen_of(slide: OwnSlide | PdfPage | LessonTitle) -> Screen:
    """Its `count` is for the caller to fill in."""
    if isinstance(slide, OwnSlide):
        return Screen(title=slide.slide, text=slide.text)
    if isinstance(slide, LessonTitle) and slide.entry.experiment:
        return Screen(title=slide.entry.title, text=slide.entry.experiment.description)
    return Screen(title=title_of(slide))
