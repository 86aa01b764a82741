include: swap_template
task: colldate_fictional_record
tag: colldate_swap
dataset_kwargs:
  split: fictional_record
