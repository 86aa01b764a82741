include: swap_template
task: colldate_prose_record
dataset_kwargs:
  split: prose_record
