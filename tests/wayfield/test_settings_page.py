from tools.settings_page import PAGE, current_page


def test_the_settings_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "Run `make docs`."
