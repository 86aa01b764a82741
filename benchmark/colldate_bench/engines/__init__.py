"""How to ask: every kind of model behind one method.

May import: no other folder of this package, and nothing about items.
"""
