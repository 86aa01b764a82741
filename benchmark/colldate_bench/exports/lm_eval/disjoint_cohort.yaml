include: swap_template
task: colldate_disjoint_cohort
tag: colldate_swap
dataset_kwargs:
  split: disjoint_cohort
