"""The `config.toml` that `init` writes, which is also the settings' reference."""

from brainconnect.api.safety_config import SAFETY_TEMPLATE
from brainconnect.domain.settings import DEFAULT_MODEL

TEMPLATE = f"""\
# BrainConnect settings. Each is shown with its default; remove the # to change one.

[paths]
# The ledger: a file, or a postgresql:// URL. BRAINCONNECT_DB wins over this.
# A relative path starts in this folder.
# db = "ledger.db"
# `drop` adds the files that are directly in this folder.
# drop_folder = "drop"
# Chrome's Bookmarks or Firefox's places.sqlite files, and the folder in them to read.
# bookmarks = []
# bookmark_folder = "wiki"

# More folders for `drop`; remove each ##, and repeat the table for each folder.
## [[paths.sources]]
## path = "~/notes"
## origin = "drop"
## scope = "global"
## recursive = false
# Patterns for file names, such as ["*.pdf"]. With none, every file that can be read.
## include = []
# With true, a file that has been added moves to .processed/ in that folder.
## move = false

[extract]
# Whether images are read with Tesseract, and its path if it is not on the PATH.
# ocr = true
# tesseract_cmd = ""
# whisper_model = "base"

[search]
# A SearXNG server for `websearch`, in place of the `search` extra.
# searxng_url = ""

[librarian]
# An OpenAI-compatible endpoint. It is sent your sources and entries, with secrets masked.
# base_url = "http://localhost:11434/v1"
# model = ""
# The name of the environment variable that holds the endpoint's key.
# api_key_env = ""
# In place of an endpoint: a program and its arguments, which reads the prompt on standard input.
# command = []
# With true, adding a source starts one worker in the background.
# auto_extract = false
# With false, the endpoint is never asked to follow a schema.
# json_schema = true
# The longest piece of a source that goes into one call.
# max_source_chars = 8000
# The model's context, which every prompt is cut to fit. The default grows with max_source_chars.
# context_tokens = 4096
# 0 leaves it to the endpoint.
# max_tokens = 4096
# temperature = 0.2
# Seconds to wait for one reply.
# timeout = 180
# How often to ask again after an unusable reply, and after a failure of the endpoint.
# retries = 1
# network_retries = 2
# 0 sets no limit.
# calls_per_minute = 60
# calls_per_run = 500

[librarian.models]
# Each falls back to [librarian] model.
# extract = ""
# triage = ""
# adjudicate = ""
# synthesize = ""
# concepts = ""

[gate]
# With true, `gate` follows every extraction, in your name.
# auto = false
# auto_promote_confidence = 0.85
# The most confidence that a draft from a session/* or autoresearch source can have.
# machine_confidence_ceiling = 0.9

[embed]
# With false, search goes by keyword alone.
# enabled = true
# A Hugging Face repository with ONNX weights; with base_url, the endpoint's name for its model.
# model = "{DEFAULT_MODEL}"
# With false, a missing model is never fetched.
# download = true
# A folder with tokenizer.json and model.onnx, used in place of the download.
# folder = ""
# An OpenAI-compatible endpoint, such as "http://localhost:11434/v1". It is sent your entries.
# base_url = ""
# The name of the environment variable that holds the endpoint's key.
# api_key_env = ""

[mcp]
# With true, `mcp serve` offers no tool that writes, unless it is started with --review.
# read_only = false
# How many items brain_recall returns when the agent does not say.
# recall_k = 8

[hooks]
# With true, each conversation's new turns are stored as episodes, and durable sentences proposed.
# capture = false
# The most tokens to add at the start of a conversation, and to one prompt; 0 for none.
# start_budget = 1500
# prompt_budget = 400

[server]
# The address at which people reach `serve`. Connect cards show it, and its host is allowed.
# public_url = ""
# Further names that a request's Host and Origin may have.
# allowed_hosts = []
# How many requests a minute each worker takes from one token; 0 for no limit.
# rate_limit = 1200
# How many of one token's proposals may wait for review; 0 for no limit.
# max_pending = 1000

[sync]
# With false, `serve` syncs the git mirror only on POST /wake.
# auto = true
# After a change, `serve` syncs once this many seconds have passed since the last sync.
# delay = 5
# With no change, it pulls this often, in seconds; 0 for never.
# interval = 300
# A URL that is sent {{"text": ...}} when a sync fails or needs a person.
# webhook = ""

[audit]
# With false, calls are not logged. Who was given which entry still is.
# enabled = true
# retention_days = 30

[lint]
# A proposal that has waited this many days counts against `health`, and `lint` reports it.
# stale_days = 30
# `lint` reports a contradiction that has been open this many days.
# contradiction_days = 14
{SAFETY_TEMPLATE}"""
