"""Where this package's released modules and names are now. `colldate_builder.support.old_paths` reads it."""

MOVED = {
    # Modules
    ".ranking": "colldate_bench.scoring.ranking",
}
