include: swap_template
task: colldate_open_record
dataset_kwargs:
  split: open_record
