include: swap_template
task: colldate_open_record_2
dataset_kwargs:
  split: open_record_2
