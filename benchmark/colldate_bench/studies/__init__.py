"""What to ask: studies as data, and the prompts that they render.

May import: no other folder of this package.
"""
