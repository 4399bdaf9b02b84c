"""Keeps copies of the samples' sidecars beside their clips, for machines that have only those."""

from corpus_tasks.workspace.workspace import Workspace


def mirror_sidecars(workspace: Workspace) -> None:
    """Give each clip its sample's sidecars, and take away those that no clip needs any more."""
    samples, writer, reduced = workspace.samples, workspace.writer, workspace.layout.reduced
    if not samples.settings.sidecars:
        return
    originals, copies = (samples.sidecars_in(at) for at in (workspace.layout.full, reduced))
    clips = samples.media_in(reduced)
    wanted = originals.names.of_all({*clips}.intersection(samples.all_names))
    # Nothing is known of a sample that is gone, so its sidecars stay for as long as its clip does.
    left = copies.names.of_all({*clips}.difference(samples.all_names))
    known = {file.digest for file in originals.files.values()}
    for name in sorted(copies.files.keys() - wanted - left - {*samples.all_names}):
        if copies.files[name].digest in known and writer.is_ours(reduced / name):
            writer.remove(reduced / name)
        else:
            writer.set_aside(reduced / name, "is no sidecar of a clip any more")
        writer.prune_folders(reduced / name, reduced)
    for name in sorted(wanted & originals.files.keys()):
        writer.install(reduced / name, originals.files[name])
    samples.forget_sidecars(reduced)
