"""The plain forms that sign a visitor in: with a password, by signing up, or by a one-time link."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm, SetPasswordForm, UsernameField
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from labwright.web.access import TooManyRequests
from labwright.web.accounts.links import find_link, redeem
from labwright.web.accounts.throttle import remember_browser, require_room_to_sign_up, sign_up, throttled
from labwright.web.config import web_settings
from labwright.web.models import Invitation, User

_TAKEN = "That name is taken."


class LowerCaseNameField(UsernameField):
    """A user name in lower case, so that the database itself keeps Ada and ada from being two users."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


class SignInForm(AuthenticationForm):
    username = LowerCaseNameField(label="User name")
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "The name or the password is wrong, or the account is deactivated."
    }

    def clean(self) -> dict[str, Any]:
        if self.errors or not self.request:
            return self.cleaned_data
        with throttled(self.request, self.cleaned_data["username"]):
            return super().clean()


class SignUpForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": LowerCaseNameField}
        labels = {"username": "User name"}
        help_texts = {"username": "Letters, digits and @ . + - _. Letter case does not count."}
        error_messages = {"username": {"unique": _TAKEN}}


class SignIn(views.LoginView):
    form_class = SignInForm
    template_name = "accounts/login.html"

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(**given, open=web_settings().signup == "open")

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().post(request, *args, **kwargs)
        except TooManyRequests as error:
            form = SignInForm(request, initial={"username": request.POST["username"]})
            return self.render_to_response(self.get_context_data(form=form, refusal=error), status=429)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        remember_browser(response, form.get_user().get_username())
        return response


@login_not_required
@never_cache
def join(request: HttpRequest, token: str = "") -> HttpResponse:
    if not token and web_settings().signup != "open":
        raise Http404("Joining this server takes an invitation. Ask an admin for one.")
    link = find_link(token) if token else None
    posted = request.POST if request.method == "POST" else None
    if link is None:
        require_room_to_sign_up(request)  # before a password is hashed, which is slow
    form = SetPasswordForm(link.user, posted) if link and link.user else SignUpForm(posted)
    if form.is_valid():
        try:
            return _enter(request, form.save(commit=False), link)
        except IntegrityError:  # by someone else, since the form looked
            form.add_error("username", _TAKEN)
    return render(request, "accounts/join.html", {"form": form, "link": link})


def _enter(request: HttpRequest, user: User, link: Invitation | None) -> HttpResponse:
    if link:
        redeem(link, user)
    else:
        sign_up(request, user)
    login(request, user)
    asked = request.GET.get("next", "")
    is_ours = asked.startswith("/") and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    response = HttpResponseRedirect(asked if is_ours else settings.LOGIN_REDIRECT_URL)
    remember_browser(response, user.username)
    return response
