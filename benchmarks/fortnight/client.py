"""Does what Claude Code does around a scripted agent: runs hooks, calls tools and keeps a log."""

import json
import re
import subprocess
import sys
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from mcp import Client

from benchmarks.fortnight.score import Score


class Conversation:
    def __init__(self, server: Client, home: Path, score: Score) -> None:
        self._server = server
        self._home = home
        self._score = score
        self._id = str(uuid.uuid4())
        self._log = home.parent / f"{self._id}.jsonl"

    async def begin(self) -> None:
        self._log.touch()
        tools = (await self._server.list_tools()).tools
        listed = [[tool.name, tool.description, tool.input_schema] for tool in tools]
        self._score.count(json.dumps([self._server.instructions, listed], separators=(",", ":")))
        self._run_hook("session-start", source="startup")

    async def take_turn(self, turn: dict) -> None:
        self._score.trace.append(f"> {turn['prompt']}")
        added = self._run_hook("user-prompt-submit", prompt=turn["prompt"])
        self._write_log("user", turn["prompt"])
        for notice in re.findall(r"(?m)^\d unreviewed proposal.*", added):
            for ref in re.findall(r"candidate_\d+", notice):
                await self._call("recall", query=ref, include_pending=True)
        if turn.get("recall"):
            reply = await self._call("recall", query=turn["recall"])
            if any("include_pending" in warning for warning in reply.get("warnings", ())):
                await self._call("recall", query=turn["recall"], include_pending=True)
        if turn.get("history"):
            await self._call("history", query=turn["history"])
        if failure := turn.get("failure"):
            error = f"Exit code 1\n{failure['output']}"
            call = {"tool_name": "Bash", "tool_input": {"command": failure["command"]}}
            self._run_hook("post-tool-use-failure", error=error, **call)
            self._log_result(error, error, is_error=True)
        for path, replacements in turn.get("edits", {}).items():
            file = str(Path(path).absolute())
            self._run_hook("pre-tool-use", tool_name="Edit", tool_input={"file_path": file})
            edit_file(Path(path), replacements)
            if path.endswith(".md"):
                self._score.tell(Path(path).read_text(encoding="utf-8"))
            self._log_result(
                "The file has been updated.", {"filePath": file, "structuredPatch": []}
            )
        if turn.get("commit"):
            commit(Path.cwd(), turn["commit"])
        for fact in turn.get("reports", ()):
            for ref in self._score.find_given_claims(fact):
                await self._call("feedback", feedback="wrong", claim_id=ref)
        for note in turn.get("captures", ()):
            await self._capture(note)
        self._write_log("assistant", [{"type": "text", "text": turn["reply"]}])

    def end(self) -> None:
        """Run the last hook, and wait until its worker has read the log."""
        self._run_hook("session-end")
        spool = self._home / "run" / "spool"
        deadline = time.monotonic() + 60
        while any(not job.with_suffix(".read").exists() for job in spool.glob("*/*.job")):
            assert time.monotonic() < deadline, (self._home / "capture.log").read_text()
            time.sleep(0.1)

    async def _capture(self, note: dict) -> None:
        """Propose a note. If the reply shows the fact that it outdates, say so, as it asks."""
        self._score.tell(note["text"])
        reply = await self._call("capture", text=note["text"])
        for shown in (*reply.get("conflicts", ()), *reply.get("nearest", ())):
            if self._score.is_outdated_by(shown["text"], note["fact"]):
                await self._call("capture", text=note["text"], replaces=shown["id"])
                return

    def _run_hook(self, event: str, **fields: object) -> str:
        payload = {
            "session_id": self._id,
            "cwd": str(Path.cwd()),
            "transcript_path": str(self._log),
        }
        program = Path(sys.executable).with_name("brainconnect")
        done = subprocess.run(
            [program, "hook", event, "--client", "claude-code"],
            input=json.dumps(payload | fields).encode(),
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b""), done.stderr
        output = json.loads(done.stdout or "{}")
        self._score.tell(output.get("systemMessage", ""))
        added = output.get("hookSpecificOutput", {}).get("additionalContext", "")
        self._score.give_text(added)
        return added

    async def _call(self, tool: str, **arguments: object) -> dict:
        result = await self._server.call_tool(f"brain_{tool}", arguments)
        assert not result.is_error, result.content
        self._score.give_reply(tool, result.content[0].text)
        return json.loads(result.content[0].text)

    def _log_result(self, content: str, result: object, *, is_error: bool = False) -> None:
        block = {
            "type": "tool_result",
            "tool_use_id": "t",
            "content": content,
            "is_error": is_error,
        }
        self._write_log("user", [block], toolUseResult=result)

    def _write_log(self, speaker: str, content: object, **fields: object) -> None:
        record = {
            "type": speaker,
            "uuid": str(uuid.uuid4()),
            "sessionId": self._id,
            "timestamp": datetime.now(UTC).isoformat(),
            "cwd": str(Path.cwd()),
            "message": {"role": speaker, "content": content},
        }
        with self._log.open("a", encoding="utf-8") as log:
            log.write(json.dumps(record | fields) + "\n")


def edit_file(path: Path, replacements: Sequence[Sequence[str]]) -> None:
    """Replace each old text with its new one. An empty old text appends."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    for old, new in replacements:
        text = text.replace(old, new) if old else text + new
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def commit(repository: Path, message: str) -> None:
    git = ["git", "-C", repository, "-c", "user.name=Developer", "-c", "user.email=dev@example.com"]
    subprocess.run([*git, "add", "--all"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", message], check=True)
