"""Edits to the stack of layers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from studio.document.blend import PASS_THROUGH
from studio.document.layers import Group, Layer, PaintLayer, clip_runs, new_id, walk
from studio.document.model import Document
from studio.errors import InkdeskError


def check_unlocked(layers: Iterable[Layer]) -> None:
    if locked := next((layer for layer in layers if layer.locked), None):
        raise InkdeskError(f"“{locked.name}” is locked. Unlock it, or choose another layer.")


def editable(document: Document) -> Layer:
    """The active layer, of any kind, unless it or a group around it is locked or hidden."""
    lineage = document.lineage(document.active.id)
    check_unlocked(lineage)
    if hidden := next((layer for layer in lineage if not layer.visible), None):
        raise InkdeskError(f"“{hidden.name}” is hidden. Show it, or choose another layer.")
    return lineage[-1]


def paintable(document: Document) -> PaintLayer:
    """The active layer, if its pixels may be painted."""
    layer = editable(document)
    if isinstance(layer, Group):
        raise InkdeskError(f"“{layer.name}” is a group. Choose a layer inside it, or add one.")
    if not isinstance(layer, PaintLayer):
        raise InkdeskError(
            f"“{layer.name}” holds lines, not pixels. Choose a paint layer, or convert it to one."
        )
    return layer


def unused_name(document: Document, stem: str) -> str:
    """`stem` and the lowest number that no layer has with it."""
    taken = {layer.name for layer in document.walk()}
    return next(name for n in range(1, len(taken) + 2) if (name := f"{stem} {n}") not in taken)


def active_run(document: Document) -> Sequence[Layer]:
    """The active layer's base, and all that is clipped to that."""
    active = document.active
    return next(run for run in clip_runs(document.siblings(active.id)) if any(it is active for it in run))


def with_new_layer(document: Document) -> Document:
    """An empty paint layer above the active one, or at the top inside an active group."""
    layer, active = PaintLayer(unused_name(document, "Layer")), document.active
    if any(holder.locked and isinstance(holder, Group) for holder in document.lineage(active.id)):
        return document.with_added(layer)
    if not isinstance(active, Group):
        # Among clipped layers it is clipped too, or those above would be clipped to it, and vanish.
        return document.with_added(replace(layer, clipped=active_run(document)[-1] is not active))
    return replace(document.with_layer(active.id, children=(*active.children, layer)), active_id=layer.id)


def _copy(layer: Layer) -> Layer:
    if isinstance(layer, Group):
        layer = replace(layer, children=tuple(map(_copy, layer.children)))
    return replace(layer, id=new_id())


def duplicated(document: Document) -> Document:
    """With an unlocked copy of the active layer or group above it."""
    layer = document.active
    return document.with_added(replace(_copy(layer), name=f"{layer.name} copy", locked=False))


def without_active(document: Document) -> Document:
    """A neighbour becomes active. Refused if the layer is locked, in a locked group, or holds a lock."""
    layer = document.active
    check_unlocked([*document.lineage(layer.id), *walk([layer])])
    siblings = document.siblings(layer.id)
    index = index_of(siblings, layer.id)
    others = [*siblings[:index][::-1], *siblings[index + 1 :], *document.lineage(layer.id)[-2::-1]]
    if not others:
        return replace(document, layers=(PaintLayer("Layer 1"),))
    return replace(document.spliced(layer.id, lambda _: ()), active_id=others[0].id)


def index_of(layers: Sequence[Layer], layer_id: int) -> int:
    return [layer.id for layer in layers].index(layer_id)


def moved(document: Document, layer_id: int, target_id: int, where: str) -> Document:
    """With a layer put "above", "below" or, for a group, "inside" another."""
    layer = document.find(layer_id)
    if layer is None or any(holder.id == layer_id for holder in document.lineage(target_id)):
        return document
    *around, target = document.lineage(target_id)
    check_unlocked([*document.lineage(layer_id)[:-1], *around, *[target] * (where == "inside")])

    def put(target: Layer) -> tuple[Layer, ...]:
        if where == "inside" and isinstance(target, Group):
            return (replace(target, children=(*target.children, layer)),)
        return (target, layer) if where == "above" else (layer, target)

    return replace(document.spliced(layer_id, lambda _: ()).spliced(target_id, put), active_id=layer_id)


def moved_one_row(document: Document, up: bool) -> Document:
    """The active layer one row up or down the list, into and out of groups."""
    layer, where = document.active, "above" if up else "below"
    siblings = document.siblings(layer.id)
    index = index_of(siblings, layer.id) + (1 if up else -1)
    if not 0 <= index < len(siblings):
        groups = document.lineage(layer.id)[:-1]
        return moved(document, layer.id, groups[-1].id, where) if groups else document
    neighbour = siblings[index]
    if neighbour.locked:
        return moved(document, layer.id, neighbour.id, where)
    if up and neighbour.children:
        return moved(document, layer.id, neighbour.children[0].id, "below")
    return moved(document, layer.id, neighbour.id, "inside" if isinstance(neighbour, Group) else where)


def outermost(document: Document, ids: Collection[int]) -> list[Layer]:
    """Bottom first, without those that lie inside another of them."""
    chosen = (layer for layer in document.walk() if layer.id in ids)
    return [it for it in chosen if not any(group.id in ids for group in document.lineage(it.id)[:-1])]


def moved_together(document: Document, ids: Collection[int], target_id: int, where: str) -> Document:
    """Like `moved`; they keep their order."""
    if any(holder.id in ids for holder in document.lineage(target_id)):
        return document
    active = document.active.id
    for layer in outermost(document, ids):
        document = moved(document, layer.id, target_id, where)
        target_id, where = layer.id, "above"
    return replace(document, active_id=active)


def grouped(document: Document, ids: Collection[int] = ()) -> Document:
    """The active layer, or else several, in a new group. Among several, a clipped one brings its base."""
    layer, lower = document.active, list[Layer]()
    if len(ids) > 1:
        bases = {active_run(replace(document, active_id=each))[0].id for each in ids}
        *lower, layer = outermost(document, {*ids, *bases})
    check_unlocked(document.lineage(layer.id)[:-1])
    group = Group(unused_name(document, "Group"), (layer,), blend=PASS_THROUGH)
    if layer.clipped and len(ids) <= 1:  # alone in a group it would reach neither its base nor its ground
        inner = replace(layer, clipped=False, blend="normal")
        group = replace(group, children=(inner,), clipped=True, blend=layer.blend)
    document = replace(document.spliced(layer.id, lambda _: [group]), active_id=group.id)
    return moved_together(document, [each.id for each in lower], layer.id, "below")


def ungrouped(document: Document) -> Document:
    """The active group's layers in its place, each taking over its opacity, blend mode and clipping."""
    group = document.active
    if not group.children:
        return document
    check_unlocked(document.lineage(group.id))
    if group.mask:
        raise InkdeskError(f"“{group.name}” has a mask. Delete that first, or merge the group.")
    blend = "normal" if group.blend == PASS_THROUGH else group.blend
    children = [
        replace(
            child,
            opacity=child.opacity * group.opacity,
            visible=child.visible and group.visible,
            reference=child.reference or group.reference,
            clipped=child.clipped or group.clipped,
            blend=blend if child.blend == "normal" and not child.clipped else child.blend,
        )
        for child in group.children
    ]
    return replace(document.spliced(group.id, lambda _: children), active_id=children[-1].id)
