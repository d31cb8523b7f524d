"""Django's settings, as far as they are the same on every server. `startup` adds the rest."""

INSTALLED_APPS = [
    "labwright.web",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.humanize",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "labwright.web.middleware.Guard",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "labwright.web.accounts.notice.context",
            ],
            "builtins": ["django.contrib.humanize.templatetags.humanize", "labwright.web.filters"],
        },
    }
]
ROOT_URLCONF = "labwright.web.urls"
AUTH_USER_MODEL = "web.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
CSRF_FAILURE_VIEW = "labwright.web.middleware.stale_page"
ENCRYPTION_KEYS: list[str] = []  # `startup` gives them
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
# Cookies are not told apart by port, and other Django sites on this host would take the default names.
SESSION_COOKIE_NAME = "labwright_session"
CSRF_COOKIE_NAME = "labwright_csrf"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "loggers": {
        "django": {"handlers": ["console"], "level": "ERROR"},
        # Any visitor could fill the log with these tracebacks.
        "django.security": {"level": "CRITICAL"},
        "psycopg.pool": {"level": "ERROR"},  # It warns of every try while the database is away.
    },
}
