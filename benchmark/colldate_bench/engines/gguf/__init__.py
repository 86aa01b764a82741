"""Runs a GGUF file through llama.cpp, in the token tree. It needs neither torch nor transformers.

May import: `local`, and the modules beside it in `engines`.
"""
