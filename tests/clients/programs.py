"""How each real client is run with nobody at the keyboard, a scripted model and no telemetry."""

import json
from dataclasses import dataclass, field

from clients.scripted_model import Call


@dataclass(frozen=True)
class Program:
    """One client. In `environment` and `files`, MODEL_URL stands for the scripted model's."""

    # As `brainconnect setup` names it.
    name: str
    # The prompt follows. Every tool is allowed, so that only our guard can stop one.
    command: str
    # What the model must put before the name of one of our tools.
    tool_prefix: str
    shell_tool: str
    shell_argument: str = "command"
    environment: dict[str, str] = field(default_factory=dict)
    # The user's own settings from before `setup`, by their path in the home folder.
    files: dict[str, str] = field(default_factory=dict)

    def call_tool(self, name, **arguments):
        return Call(self.tool_prefix + name, arguments)

    def call_shell(self, command):
        return Call(self.shell_tool, {self.shell_argument: command, "description": "A step"})


CLAUDE_CODE = Program(
    name="claude-code",
    command="claude --allowedTools Bash,mcp__brainconnect --print",
    tool_prefix="mcp__brainconnect__",
    shell_tool="Bash",
    environment={
        "ANTHROPIC_BASE_URL": "MODEL_URL",
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    },
)

CODEX = Program(
    name="codex",
    # A person would trust the hooks once, with `/hooks`.
    command="codex exec --dangerously-bypass-hook-trust --sandbox danger-full-access",
    tool_prefix="mcp__brainconnect.",
    shell_tool="exec_command",
    shell_argument="cmd",
    files={
        ".codex/config.toml": """
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics = { enabled = false }
            features = { plugins = false, apps = false }

            [model_providers.scripted]
            name = "scripted"
            base_url = "MODEL_URL/v1"
            wire_api = "responses"
        """
    },
)

COPILOT_CLI = Program(
    name="copilot-cli",
    command="copilot --allow-all-tools --prompt",
    tool_prefix="brainconnect-",
    shell_tool="bash",
    environment={
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": "MODEL_URL",
        "COPILOT_PROVIDER_API_KEY": "scripted",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    },
)

GEMINI_CLI = Program(
    name="gemini-cli",
    command="gemini --yolo --model gemini-2.5-flash --prompt",
    tool_prefix="mcp_brainconnect_",
    shell_tool="run_shell_command",
    environment={
        "GOOGLE_GEMINI_BASE_URL": "MODEL_URL",
        "GEMINI_API_KEY": "scripted",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    },
    files={
        ".gemini/settings.json": json.dumps(
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
            }
        )
    },
)

OPENCODE = Program(
    name="opencode",
    command="opencode run --model anthropic/scripted",
    tool_prefix="brainconnect_",
    shell_tool="bash",
    environment={
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    },
    files={
        ".config/opencode/opencode.json": json.dumps(
            {
                "share": "disabled",
                "provider": {
                    "anthropic": {
                        "options": {"baseURL": "MODEL_URL/v1", "apiKey": "scripted"},
                        "models": {"scripted": {}},
                    }
                },
            }
        ),
        # Without these two, it downloads its library for plugins, which ours does not use.
        ".config/opencode/node_modules/.keep": "",
        ".config/opencode/package-lock.json": json.dumps(
            {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        ),
    },
)

PROGRAMS = (CLAUDE_CODE, CODEX, COPILOT_CLI, GEMINI_CLI, OPENCODE)
