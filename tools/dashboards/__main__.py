from tools.dashboards.boards import current_files

for path, text in current_files().items():
    path.write_text(text, encoding="utf-8")
