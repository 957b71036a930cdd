"""The menu bar and the two toolbars."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar

from studio import __version__
from studio.assistants.registry import ASSISTANTS
from studio.ui.app.adjusting import Adjusting
from studio.ui.app.editing import Editing
from studio.ui.app.workspace import Workspace
from studio.ui.controllers.ink_layers import fill_ink_menu
from studio.ui.widgets import basics

_TURN = 15  # degrees
_SIZE_STEP = 1.2


def build_menus(window: Workspace) -> None:
    bar, editing = (
        window.menuBar(),
        Editing(window, window.controller, window.brush_settings, window.commands),
    )
    _file_menu(window, bar.addMenu("&File"))
    editing.fill_edit_menu(edit := bar.addMenu("&Edit"), window.paste)
    preferences = window.commands.add(
        edit, "preferences", "Pr&eferences…", window.show_preferences, "Ctrl+,", "cog-outline"
    )
    preferences.setMenuRole(QAction.MenuRole.PreferencesRole)
    _view_menu(window, bar.addMenu("&View"))
    editing.fill_drawing_menu(bar.addMenu("&Drawing"))
    editing.fill_layer_menu(layer := bar.addMenu("&Layer"), window.layers.list)
    adjusting = Adjusting(window.canvas, window.commands)
    adjusting.fill_color_menu(layer.addMenu("Ad&just Colours"))
    fill_ink_menu(layer, window.controller, window.commands)
    window.layers.add_actions(window.commands, layer)
    editing.fill_select_menu(select := bar.addMenu("&Select"))
    window.commands.add(
        select, "select_subject", "Select &Subject", window.toolbox.object_tool.select_subject, "Shift+W"
    )
    adjusting.fill_select_menu(select)
    _tools_menu(window, bar.addMenu("&Tools"))
    _assistants_menu(window, bar.addMenu("&Assistants"))
    _help_menu(window, bar.addMenu("&Help"))
    _toolbars(window)
    window.controller.changed.connect(editing.show_state)
    window.controller.edits.busy_changed.connect(lambda _: editing.show_state())
    editing.show_state()


def _file_menu(window: Workspace, menu: QMenu) -> None:
    file_controller, add = window.file_controller, partial(window.commands.add, menu)
    add("new", "&New…", window.new_drawing, "Ctrl+N", "file-outline")
    add("open", "&Open…", file_controller.choose_and_open, "Ctrl+O", "folder-open-outline")
    recent = menu.addMenu("Open &Recent")

    def list_recent() -> None:
        recent.clear()
        for path in file_controller.recent:
            action = recent.addAction(basics.plain_item(path.name), partial(file_controller.open, path))
            action.setToolTip(basics.plain_tip(str(path)))
        if file_controller.recent:
            recent.addSeparator()
            recent.addAction("Clear the List", lambda: window.controller.settings.set("recent", []))
        else:
            recent.addAction("No files yet").setEnabled(False)

    recent.setToolTipsVisible(True)
    recent.aboutToShow.connect(list_recent)
    add("recover", "Reco&ver an Unsaved Drawing…", partial(window.recovery.offer, asked_for=True))
    menu.addSeparator()
    add("save", "&Save", file_controller.save, "Ctrl+S", "content-save-outline")
    add("save_as", "Save &As…", file_controller.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    exports = window.exports
    add("export_picture", "&Export Picture…", exports.with_options, "Ctrl+Shift+E", "export-variant")
    add("export", "Qui&ck Export…", exports.flattened)
    add("export_clear", "Quick Export &Without Paper…", partial(exports.flattened, transparent=True))
    add("export_layers", "Export &Layers as PSD…", exports.layers)
    add("export_svg", "Export &Ink as SVG…", partial(exports.layers, ".svg"))
    add("export_replay", "Export Re&play…", exports.replay, icon_name="movie-open-outline")
    menu.addSeparator()
    add("quit", "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)


def _view_menu(window: Workspace, menu: QMenu) -> None:
    view, add = window.canvas.view, partial(window.commands.add, menu)
    add("zoom_in", "Zoom &In", partial(view.step_zoom, True), "+ = Ctrl++ Ctrl+=", "magnify-plus-outline")
    add("zoom_out", "Zoom &Out", partial(view.step_zoom, False), "- Ctrl+-", "magnify-minus-outline")
    add("actual_size", "&Actual Pixels", partial(view.set_zoom, 1), "1")
    add("fit", "&Fit in the Window", view.fit, "2 Ctrl+0", "fit-to-screen-outline")
    menu.addSeparator()
    add("rotate_left", "Rotate View &Left", lambda: view.set_angle(view.angle - _TURN), "4", "rotate-left")
    add("rotate_right", "Rotate View &Right", lambda: view.set_angle(view.angle + _TURN), "6", "rotate-right")
    add("upright", "Reset Ro&tation", partial(view.set_angle, 0), "5")
    mirror = add(
        "mirror", "&Mirror View", lambda: view.set_mirrored(not view.mirrored), "M", "flip-horizontal", True
    )
    view.changed.connect(lambda: mirror.setChecked(view.mirrored))
    menu.addSeparator()
    for dock in window.docks.values():
        menu.addAction(dock.toggleViewAction())
    # Only from the canvas: anywhere else Tab has to move the focus.
    panels = add("panels", "&Hide Panels", window.dock_layout.toggle_panels, "Tab", checkable=True)
    window.dock_layout.panels_hidden.connect(panels.setChecked)
    panels.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    window.removeAction(panels)
    window.canvas.addAction(panels)
    add("next_panel", "Go to the &Next Panel", window.focus_next_panel, "F6")
    add("reset_layout", "Reset La&yout", window.dock_layout.reset)
    menu.addSeparator()
    add(
        "full_screen",
        "Full &Screen",
        lambda: window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen),
        "F11",
    )
    light: QAction = add(
        "light",
        "Light Th&eme",
        lambda: window.set_theme("light" if light.isChecked() else "dark"),
        checkable=True,
    )
    light.setChecked(window.controller.settings.get("theme", "dark") == "light")


def _tools_menu(window: Workspace, menu: QMenu) -> None:
    toolbox, canvas, add = window.toolbox, window.canvas, partial(window.commands.add, menu)
    for section in toolbox.sections:
        for name, text, keys, icon_name, _ in section:
            choose = toolbox.toggle_eraser if name == "eraser" else partial(toolbox.choose, name)
            add(name, text, choose, keys, icon_name, True).setAutoRepeat(False)
        menu.addSeparator()
    add("smaller", "&Smaller Brush", partial(toolbox.resize, 1 / _SIZE_STEP), "[")
    add("larger", "Lar&ger Brush", partial(toolbox.resize, _SIZE_STEP), "]")

    def show_tool() -> None:
        for name, tool in toolbox.tools.items():
            window.commands[name].setChecked(canvas.tool is tool)

    canvas.tool_changed.connect(show_tool)
    canvas.preview_changed.connect(show_tool)
    show_tool()


def _assistants_menu(window: Workspace, menu: QMenu) -> None:
    add = partial(window.commands.add, menu)
    add("clean", "&Clean the Rough", lambda: window.panel("lines").trigger(), "Ctrl+L", "auto-fix")
    add(
        "run",
        "&Run the Open Assistant",
        lambda: window.panel(window.front_name).trigger(),
        "Ctrl+Return",
    )
    reopen = add("reopen", "Re&open the Active Result", window.reopen_result, icon_name="pencil-outline")
    reopen.setToolTip("Open the active layer in the assistant that made it, as it was set then")
    menu.addSeparator()
    for number, assistant in enumerate(ASSISTANTS.values(), 1):
        add(
            assistant.name,
            assistant.title,
            partial(window.panel, assistant.name),
            f"Ctrl+{number}",
            assistant.icon,
        )
    menu.addSeparator()
    add("train", "&Train…", window.show_training, icon_name="school-outline")


def _help_menu(window: Workspace, menu: QMenu) -> None:
    def about() -> None:
        detail = "A drawing desk with five assistants.\nFree software: GNU GPL, version 3 or later."
        basics.ask(window, f"Inkdesk {__version__}", detail, cancel="Close")

    add = partial(window.commands.add, menu)
    add("sample", "Open the &Sample", window.open_sample)
    add("keys", "&Keys…", partial(window.show_preferences, keys_first=True), "F1", "keyboard-outline")
    add("about", "&About Inkdesk", about).setMenuRole(QAction.MenuRole.AboutRole)


def _toolbars(window: Workspace) -> None:
    commands = window.commands
    top, side = QToolBar("Options"), QToolBar("Tools")
    for names in (("new", "open", "save", "export_picture"), ("undo", "redo")):
        top.addActions([commands[name] for name in names])
        top.addSeparator()
    window.options.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    top.addWidget(window.options)
    top.addActions([commands["mirror"], commands["fit"]])
    for number, section in enumerate(window.toolbox.sections):
        if number:
            side.addSeparator()
        side.addActions([commands[name] for name, *_ in section])
    for bar, area, size in (
        (top, Qt.ToolBarArea.TopToolBarArea, 20),
        (side, Qt.ToolBarArea.LeftToolBarArea, 24),
    ):
        bar.setObjectName(bar.windowTitle().lower())
        bar.setMovable(False)
        bar.setIconSize(QSize(size, size))
        bar.toggleViewAction().setVisible(False)
        window.addToolBar(area, bar)
