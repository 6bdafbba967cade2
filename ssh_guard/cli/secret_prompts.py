"""What a person is asked about secrets, by every command that stores one."""

from getpass import getpass

from ssh_guard.cli import output, prompts
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.hosts import Host
from ssh_guard.config.secrets import catalog
from ssh_guard.config.secrets.catalog import BACKENDS, KEYRING, PASSPHRASE_VAULT, VAULT
from ssh_guard.gate import masking, secrets


def ask_secret(prompt: str) -> str:
    try:
        return getpass(output.visible(prompt))
    except EOFError:
        raise KeyboardInterrupt from None  # An empty answer would count as a failed sign-in.
    except UnicodeDecodeError:
        raise ConfigError("what you typed is not in the terminal's encoding") from None


def ensure_backend(ask_person: bool) -> None:
    """Have a place for secrets chosen, if none is yet. Unless the person is asked, they are told."""
    from ssh_guard.config.secrets import store

    if catalog.read().backend:
        return
    problem = store.keyring_problem()
    name = VAULT if problem else KEYRING
    if ask_person:
        choices = {
            KEYRING: f"{BACKENDS[KEYRING]} ({problem or 'it is ready'})",
            VAULT: f"{BACKENDS[VAULT]}, which only your account can read",
            PASSPHRASE_VAULT: f"{BACKENDS[PASSPHRASE_VAULT]}, which you enter in `ssh-guard open`",
        }
        name = prompts.choose("Where shall ssh-guard keep secrets?", choices) or ""
        if not name:
            raise ConfigError("you chose no place for secrets")
    store.choose(name, masking.sketch_of, ask_secret)
    why = f", since {problem}" if problem and not ask_person else ""
    output.say(f"Secrets are kept in {BACKENDS[name]}{why}. `ssh-guard secret backend` changes that.")


def move_passwords(host: Host, ask_person: bool) -> None:
    """Move what is written in a trusted host's file into the store. If that fails, the host works as before."""
    if "file" not in secrets.where(host).values():
        return
    try:
        ensure_backend(ask_person)
        kinds = secrets.move_out_of_file(host, ask_secret)
    except ConfigError as error:
        output.say(f"A password stays in {host.path}: {error.reason}.", error.hint)
    else:
        moved = " and the ".join(map(secrets.name_of, kinds))
        output.say(f"Moved the {moved} from {host.path} into {BACKENDS[catalog.read().backend]}.")
