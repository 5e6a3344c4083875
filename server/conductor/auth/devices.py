"""A browser's name for people, such as "Safari on iPhone". Its own word is all there is to it."""

# The first that matches counts, since each claims to be some of those after it.
_BROWSERS = {
    "Edge": ("Edg/", "EdgA/", "EdgiOS/"),
    "Opera": ("OPR/", "OPT/"),
    "Samsung Internet": ("SamsungBrowser/",),
    "Firefox": ("Firefox/", "FxiOS/"),
    "Chrome": ("Chrome/", "CriOS/"),
    "Safari": ("Safari/", "AppleWebKit/"),
}
_SYSTEMS = {
    "iPhone": ("iPhone",),
    "iPad": ("iPad",),
    "Android": ("Android",),
    "ChromeOS": ("CrOS",),
    "Windows": ("Windows",),
    "Mac": ("Macintosh",),
    "Linux": ("Linux",),
}


def device_of(user_agent: str) -> str | None:
    browser, system = (
        next((name for name, signs in known.items() if any(s in user_agent for s in signs)), None)
        for known in (_BROWSERS, _SYSTEMS)
    )
    return f"{browser or 'A browser'} on {system}" if system else browser
