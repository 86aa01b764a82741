include: swap_template
task: colldate_paired_revision
tag: colldate_swap
dataset_kwargs:
  split: paired_revision
