#!/bin/sh
# Written by `ssh-guard install`. The hook: reads a tool call on stdin; exits 0 to pass it, 2 to block it.
case ${XDG_DATA_HOME-} in /*) data=$XDG_DATA_HOME ;; *) data=${HOME-}/.local/share ;; esac
set -- hook "$@"
[ -r "$data/ssh-guard/launch.sh" ] && . "$data/ssh-guard/launch.sh"
# Reached only if the guard is not installed. The registered command repeats the last line, for when this file is gone.
grep -Eiq '"(command|patchText)" *: *"([^"\]|\\.)*(ssh|scp[^u]|sftp|rsync|mosh|ansible|connect\.sh|\.(claude|codex|gemini|cursor)/(settings|hooks|config))|"(file_?)?path" *: *"[^"]*(ssh/(hosts|id_|connect|rules|policy)|ssh-guard\.js|\.(claude|codex|gemini|cursor)/(settings|hooks|config))';[ $? = 1 ]||{ echo "ssh-guard is missing or broken, so SSH is blocked. Ask the user to install it.">&2;exit 2;}
