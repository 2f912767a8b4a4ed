"""In: what a user does in the browser. Out: the same jobs as the commands run, and corrections.

Start at `server.py`. `session.py` holds the open survey, `state.py` its review, and `jobs.py` runs the `tasks.py` in
the background. The `*_api.py` are what the page asks for. `level_views.py` renders the pictures that
are compared. The read-only screens are the report's, in `outputs/report`.
"""
