def rows(): return []
