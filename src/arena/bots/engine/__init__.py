"""The compiled engine behind the `strong` level and `arena analyze`. `driver` is its Python side.

Importing any module of this package imports numba.
"""
