#!/bin/sh
# Written by `ssh-guard install`. `ssh-guard run` for this project's hosts:  ./ssh/connect.sh [OPTIONS] HOST COMMAND...
case ${XDG_DATA_HOME-} in /*) data=$XDG_DATA_HOME ;; *) data=${HOME-}/.local/share ;; esac
set -- connect "$0" "$@"
[ -r "$data/ssh-guard/launch.sh" ] && . "$data/ssh-guard/launch.sh"

reason='the guard is not installed for this user'
hint='A person can install it with python3 install.py PROJECT, in a copy of ssh-guard.'
shift 2
for word; do
    case $word in
    --json)
        printf '{"id":null,"host":null,"command":null,"executed":false,"exit_code":null,"stdout":"","stderr":"",'
        printf '"truncated":false,"masked":0,"duration_ms":0,"reason":"%s","hint":"%s","error_kind":"config"}\n' \
            "$reason" "$hint"
        exit 255
        ;;
    [!-0-9]*) break ;;
    esac
done
printf 'ssh-guard: %s\n' "$reason" "$hint" >&2
exit 255
