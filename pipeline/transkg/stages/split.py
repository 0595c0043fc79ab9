"""Samples and splits a dataset, and writes its data report."""

from transkg.errors import InputError
from transkg.graph.export import write_tables
from transkg.graph.graph import SPLITS, Graph
from transkg.graph.labels import printable
from transkg.graph.profile import profile
from transkg.graph.split import grouped_relations, split
from transkg.progress import notice
from transkg.settings.data import SampleSettings, SplitSettings
from transkg.stages import layout
from transkg.writing import whole

NAMED = 10  # grouped relations in the notice


def run(dataset: str) -> None:
    settings = layout.read_json(layout.settings_file(dataset, "split"))
    notes = layout.read_json(layout.extract_folder(dataset) / "notes.json")
    graph = Graph.load(layout.extract_folder(dataset))
    labelled = {name for name in SPLITS if f"{name}_false" in graph.splits}
    if sample := settings["sample"] and SampleSettings.parse(settings["sample"]):
        notes["sampled_from"] = {
            "triples": len(graph.splits["all"]),
            "entities": len(graph.entities),
        }
    options = SplitSettings.parse(settings["split"])
    grouping = "all" in graph.splits and options.group_pairs
    try:
        graph = split(graph, options, sample)
    except InputError as error:
        raise InputError(f"{dataset}: {error}") from None
    numbers = grouped_relations(graph, graph.known, grouping)
    grouped = [graph.relations[r] for r in numbers]
    if grouped and grouping == "auto":
        names = [printable(graph.name("relations", r)) for r in numbers[:NAMED]]
        more = f" and {len(grouped) - NAMED:,} more" if len(grouped) > NAMED else ""
        notice(
            f"{dataset}: these relations are symmetric, inverses or twins, so their triples between "
            f"the same two entities go to the same split: {', '.join(names)}{more}."
        )

    with whole(layout.split_folder(dataset)) as temporary:
        graph.save(temporary)
        write_tables(graph, temporary, labelled)
    report = profile(graph, labelled) | {"grouped_relations": grouped} | notes
    layout.write_metrics(dataset, "data", report)
