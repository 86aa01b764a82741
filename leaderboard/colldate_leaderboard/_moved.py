"""Where this package's released modules and names are now. `colldate_builder.support.old_paths` reads it."""

MOVED = {
    # Modules
    ".ranking": "colldate_bench.scoring.ranking",
    ".submission": "colldate_bench.runs.entry",
    # Single names, under the module that they left
    ".submission:FORMAT": "colldate_bench.runs.entry:ENTRY_FORMAT",
    ".submission:LARGEST_UNPACKED": "colldate_bench.runs.packed_replies:LARGEST_UNPACKED",
    ".submission:NAME": ".verify:NAME",
    ".submission:command_of": ".standings:command_of",
    ".verify:LARGEST_UNPACKED": "colldate_bench.runs.packed_replies:LARGEST_UNPACKED",
}
