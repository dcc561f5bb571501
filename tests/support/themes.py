"""Checks of a page in light and in dark."""

from .browser import assert_accessible

_IS_SHOWN = """scheme => (document.documentElement.dataset.theme ?? scheme) === scheme
    && !document.getAnimations().some((each) => each instanceof CSSTransition)"""


def assert_accessible_in_both_themes(page):
    for scheme in "dark", "light":
        page.emulate_media(color_scheme=scheme)
        page.wait_for_function(_IS_SHOWN, arg=scheme)
        assert_accessible(page)
