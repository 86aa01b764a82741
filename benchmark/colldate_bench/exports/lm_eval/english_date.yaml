include: swap_template
task: colldate_english_date
tag: colldate_swap
dataset_kwargs:
  split: english_date
