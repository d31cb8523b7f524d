"""Connect to a provider. Each takes seconds to import, so only the one in use is."""

from pydantic_ai.models import Model

from labwright.models.choice import PROVIDERS, provider_of


def connect(name: str, url: str | None, api_key: str | None = None) -> Model:
    if url:
        return _compatible(name, url, api_key)
    provider, model = provider_of(name, api_key), name.partition(":")[2]
    key, base_url = api_key or PROVIDERS[provider].key(), PROVIDERS[provider].url()
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(model, provider=AnthropicProvider(api_key=key, base_url=base_url))
    if provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(model, provider=GoogleProvider(api_key=key, base_url=base_url))
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    return OpenAIResponsesModel(model, provider=OpenAIProvider(api_key=key, base_url=base_url))


def _compatible(name: str, url: str, api_key: str | None) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    profile = OpenAIModelProfile(
        # pydantic-ai would drop the tag of an unclosed <think> block and keep its text, so it must find no tags.
        thinking_tags=("\0<", "\0>"),
        openai_chat_supports_max_completion_tokens=name.startswith("gpt-"),
    )
    provider = OpenAIProvider(base_url=url, api_key=api_key or PROVIDERS["openai"].key() or "no-key")
    return OpenAIChatModel(name, provider=provider, profile=profile)
