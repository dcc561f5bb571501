"""Give each panel of a set of tabs its label, which the page keeps in a row of buttons."""

from selectolax.lexbor import LexborNode

from .nodes import attribute, words

LABEL = "data-tab-label"
"""The attribute in which a panel gets its label."""

_TABS = """[role=tab], [data-toggle=tab], [data-bs-toggle=tab], .tabbed-labels > label,
    .tabbed-set > label, .tab-set > label, .sd-tab-label, .vp-code-group > .tabs > label"""
_PANELS = """[role=tabpanel], .tab-pane, .tabbed-block, .tabbed-set > label + .tabbed-content,
    .tab-set > .tab-content, .sd-tab-content, .vp-code-group > .blocks > div"""
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "href")


def label_panels(content: LexborNode) -> None:
    used: dict[int, LexborNode] = {}
    for tabs, panels in _sets(content):
        for tab, panel in _pairs(tabs, panels):
            panel.attrs[LABEL] = words(tab) or attribute(tab, "aria-label")
            panel.attrs["role"] = "tabpanel"
            is_item = tab.parent and tab.parent.tag == "li" and words(tab.parent) == words(tab)
            used[tab.mem_id] = tab.parent if tab.parent and is_item else tab
    for node in reversed(used.values()):
        node.decompose()


def _sets(content: LexborNode) -> list[tuple[list[LexborNode], list[LexborNode]]]:
    """Return each run of tabs, with the panels that follow it side by side."""
    is_tab = {node.mem_id for node in content.css(_TABS)}
    run: list[LexborNode] = []
    found: list[tuple[list[LexborNode], list[LexborNode]]] = []
    by_parent: dict[int, list[LexborNode]] = {}
    for node in content.css(f":is({_TABS}, {_PANELS})"):
        if node.mem_id in is_tab:
            run.append(node)
        elif node.parent:
            if run:
                found.append((run, []))
                run, by_parent[node.parent.mem_id] = [], found[-1][1]
            by_parent.get(node.parent.mem_id, []).append(node)
    return found


def _pairs(tabs: list[LexborNode], panels: list[LexborNode]) -> list[tuple[LexborNode, LexborNode]]:
    """Match them by their ids, or else by their order."""
    by_panel = {attribute(tab, name).lstrip("#"): tab for tab in tabs for name in _POINTERS}
    by_id = {tab.id: tab for tab in tabs if tab.id}
    named = [
        (tab, panel)
        for panel in panels
        if (tab := by_panel.get(panel.id or "#") or by_id.get(attribute(panel, "aria-labelledby")))
    ]
    if len(tabs) != len(panels):  # A script makes the other panels, when they are opened.
        tabs = [tab for tab in tabs if attribute(tab, "aria-selected") == "true"]
    in_order = list(zip(tabs, panels, strict=True)) if len(tabs) == len(panels) else []
    return max(named, in_order, key=len)
