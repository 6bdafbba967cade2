r"""What the launcher is taught for a script that uses sudo. docs/sudo.md gives the reasons for the design.

    client --stdin--> sorter --7--> broker <--5-- askpass, which sudo starts --> sudo's own pipe, which root owns
                        '--6--> the launcher's input    '-- reply -->

Any process of the account can open these pipes through /proc and take what is in them, but a read cannot put anything
in. So the password crosses each under a one-time pad that went through a pipe before it: what a thief takes of a pad is
missing from it, and a pad that is not whole is not used. In the clear it is only in unexported variables of the broker
and the askpass, and never passes through `$(…)`, which is a pipe too. Pads and the password are `BYTES` octal triples.

The messages are the pad, after the script, and `password TRIPLES`. The events are:

    sudo-asks WORD                sudo wants the password. WORD came with the pad, and only the broker has it
    sudo-right                    sudo took the password
    sudo-wrong, sudo-failed TEXT  sudo asked again, or refused for the reason given. Nothing more is answered
    sudo-waits SECONDS            each second: one sudo has gone at least so long without starting its command
    sudo-slow                     on stopping: a sudo had not yet started its command
    taken COUNT                   so many frames of input have left stdin, and a message may follow them
"""

BYTES = 256
_PAD_LENGTH = 4 * BYTES - 1

_XOR = """
sg_xor() { sg_left=$1; set -- $2; sg_sum=;
    for sg_n in $sg_left; do
        sg_n=$((0$sg_n ^ 0$1)); shift; sg_sum="$sg_sum $((sg_n >> 6))$((sg_n >> 3 & 7))$((sg_n & 7))";
    done; };
"""

# `strace -p` counts as a read, and would show both a pad and what it hides.
_UNTRACED = """
sg_untraced() { while read -r sg_left sg_n; do
    case $sg_left$sg_n in TracerPid:0) return;; TracerPid:*) return 1;; esac; done </proc/self/status; };
"""

# It outlives TERM, since sudo would count an askpass that ends without an answer as a failed attempt.
_ASKPASS = rf"""
set +avx; unset -f printf; unset IFS sg_pad sg_sum sg_left sg_n sg_text; trap "" TERM; {_XOR} {_UNTRACED}
: | {{ exec 3<>/proc/self/fd/0; read -r sg_self sg_n </proc/self/stat;
    sg_pad=$(echo $(od -An -v -to1 -N{BYTES} /dev/urandom));
    echo "ask $sg_self $sg_pad" >>"$SUDO_GUARD_BROKER" && read -r sg_text <&3 &&
    [ ${{#sg_text}} = {_PAD_LENGTH} ] || exit 1;
    sg_xor "$sg_text" "$sg_pad"; sg_text=;
    for sg_n in $sg_sum; do sg_text="$sg_text\\$sg_n"; [ $sg_n = 012 ] && break; done;
    sg_untraced && printf "$sg_text"; }}
"""

# sudo gives its askpass one argument, the prompt, and awk takes its one argument as a program.
_PROMPT = r'BEGIN { system("eval \"$SUDO_GUARD_ASKPASS\"") }'

# A `sudo -v` of our own has the first try, while the script's sudos wait. Theirs would not tell us how it went.
_BROKER = f"""
sg_alone() {{ sg_untraced ||
    {{ echo "$sg_tag sudo-failed the password is not given to a traced process" >&4; false; }}; }};
sg_answer() {{ [ ${{#2}} = {_PAD_LENGTH} ] && sg_alone &&
    sg_xor "$sg_password" "$2" && echo $sg_sum >>/proc/$1/fd/3; }};
sg_try() {{
    {{ read -r sg_self sg_n </proc/self/stat; exec 8>&1;
        SUDO_GUARD_BROKER=/proc/$sg_self/fd/8 sudo -A -k -v 2>&1; echo "ended $?"; }} |
    {{ sg_tried= sg_said=; while read -r sg_verb sg_word sg_rest; do case $sg_verb in
        ask) [ $sg_tried ] && echo "$sg_tag sudo-wrong" >&4 || sg_answer $sg_word "$sg_rest"; sg_tried=1;;
        ended) [ $sg_word = 0 ] && echo "$sg_tag sudo-right" >&4 && exit;
            echo "$sg_tag sudo-failed $sg_said" >&4; exit 1;;
        *) sg_said="$sg_said $sg_verb $sg_word $sg_rest";;
    esac; done; exit 1; }}; }};
sg_broker() {{ trap "" TERM; read -r sg_verb sg_asker sg_its_pad <&5;
    sg_alone && echo "$sg_tag sudo-asks $sg_proof" >&4;
    until [ ${{#sg_text}} = {_PAD_LENGTH} ]; do read -r sg_text <&7 || return; done;
    sg_xor "$sg_text" "$sg_pad"; sg_password=$sg_sum; sg_try || {{ read -r sg_text <&7; return; }};
    while sg_answer $sg_asker "$sg_its_pad"; read -r sg_verb sg_asker sg_its_pad <&5; do :; done; }};
"""

# The password must not queue behind input that waits for sudo, so `tail` takes each frame into memory.
_SORTER = """
sg_sort() { sg_n=0; while read -r sg_word sg_text; do case $sg_word in
    password) echo "$sg_text" >&7;;
    0) echo 0 >&6;;
    [1-9]*) echo $sg_word >&6; head -c $sg_word >&6; sg_n=$((sg_n + 1)); echo "$sg_tag taken $sg_n" >&4;;
    *) break;;
esac; done; sg_stop $$; };
sg_take() { head -c $1 | tail -c $1; };
"""

# sudo-rs puts words round the prompt, so its askpass must be a file. That holds no secret, and is unlinked at once.
_START = f"""
sg_pipe() {{
    sg_n=$(: | {{ read -r sg_n sg_text </proc/self/stat; echo $sg_n; exec sleep 9 >/dev/null 4>&-; }} &);
    eval "exec $1<>/proc/$sg_n/fd/0"; kill $sg_n; }};
sg_askpass_file() {{
    for sg_n in "$XDG_RUNTIME_DIR" /dev/shm /tmp "$HOME"; do
        [ -d "$sg_n" ] && sg_n=$(mktemp "$sg_n/ssh-guard.XXXXXX") || continue;
        printf "#!%s -f\\n%s\\n" "$SUDO_ASKPASS" "$SUDO_PROMPT" >"$sg_n" && chmod 500 "$sg_n" && [ -x "$sg_n" ] &&
        exec 9<"$sg_n" && rm -f "$sg_n" && return; rm -f "$sg_n";
    done; false; }};
sg_start() {{
    read -r sg_proof sg_pad <&3 && [ ${{#sg_pad}} = {_PAD_LENGTH} ] || exit 125;
    if [ -r /proc/self/stat ] && command -v od && SUDO_ASKPASS=$(command -v awk); then
        export SUDO_ASKPASS SUDO_PROMPT='{_PROMPT}' SUDO_GUARD_ASKPASS='{_ASKPASS}';
        sg_pipe 5; sg_pipe 6; sg_pipe 7; sg_text=;
        case $(sudo -V 2>&1) in sudo-rs*) sg_askpass_file && SUDO_ASKPASS=/proc/$$/fd/9 SUDO_PROMPT=password;; esac;
        sg_broker </dev/null 3<&- & sg_helpers="$sg_helpers $!";
        export SUDO_GUARD_BROKER=/proc/$!/fd/5;
        case $SUDO_ASKPASS in /proc/*) SUDO_ASKPASS=/proc/$!/fd/9;; esac;
        unset sg_proof sg_pad; sg_sort <&3 & sg_helpers="$sg_helpers $!";
        exec 3<&6 5<&- 6<&- 7<&-;
    fi >/dev/null;
    unset sg_proof sg_pad sg_n sg_text;
    unset -f sg_xor sg_untraced sg_alone sg_answer sg_try sg_broker sg_sort sg_pipe sg_askpass_file; }};
"""

# A sudo has decided once it has a child other than the askpass. One that has ended has none either, but is a zombie.
_WATCH = """
sg_undecided() { for sg_n in $(pgrep -s $1 -x sudo); do
    pgrep -P $sg_n && ! pgrep -P $sg_n -f "SUDO_GUARD_ASKPASS|awk -f /proc/[0-9]+/fd/9" || return 0; done; false; };
sg_watch() { sg_asker=; while sleep 1 4>&- && kill -0 $$; do
    sg_undecided $$ 4>&- && read -r sg_text sg_text sg_word sg_text </proc/$sg_n/stat && [ $sg_word != Z ] || sg_n=;
    [ "$sg_n" = "$sg_asker" ] || { sg_asker=$sg_n sg_sum=0; continue; };
    [ "$sg_n" ] && sg_sum=$((sg_sum + 1)) && echo "$sg_tag sudo-waits $sg_sum" >&4; done; };
"""

# sudo passes a signal on only if it comes from outside its process group, and answers ALRM by killing its command.
# That reaches no grandchild, so `sudo kill` follows where `sudo -l` says that it would be no incident. Meanwhile the
# leader is frozen rather than ended, since its end would take the terminal away from a sudo that requires one.
_HOOKS = """
sg_foreign() { sg_left=; for sg_n in $sg_all; do
    kill -0 $sg_n || [ ! -d /proc/$sg_n ] || sg_left="$sg_left $sg_n"; done; [ "$sg_left" ]; };
sg_as_root() { sg_foreign && sudo $sg_option -l kill && sudo $sg_option kill -$1 $sg_left; };
sg_relay() { setsid sh -c "kill -$1 $(echo $sg_sudos)"; };
sg_on() { case $1 in
    start) sg_watch </dev/null 3<&- & sg_helpers=$!; unset -f sg_watch; sg_start;;
    stop) sg_sudos=$(pgrep -s $2 -x sudo); sg_undecided $2 && echo "$sg_tag sudo-slow" >>/proc/$2/fd/4;
        kill -STOP $2 && while read -r sg_n sg_n sg_n sg_text </proc/$2/stat; do
            case $sg_n in [RS]) kill -STOP $2;; *) break;; esac; done;;
    term) if sg_foreign; then
            { sg_relay TERM; sleep 0.2; sg_as_root TERM; sg_foreign && sleep 1; sg_as_root KILL; sg_relay ALRM; } &
            sg_n=0; while [ $sg_n -lt 30 ] && kill -0 $!; do sleep 0.1; sg_n=$((sg_n + 1)); done;
        fi; kill -CONT $2;;
    end) case "$sg_script " in *" & "*) while sleep 0.1 && sg_undecided $$; do :; done;; esac;
        kill -KILL $sg_helpers;;
esac >/dev/null; };
"""


def extension(*, with_password: bool) -> bytes:
    """One line of shell."""
    option = "-A" if with_password else "-n"
    password_parts = _XOR + _UNTRACED + _BROKER + _SORTER + _START if with_password else "sg_start() { :; };"
    return " ".join(f"sg_option={option} sg_helpers=; {password_parts} {_WATCH} {_HOOKS}".split()).encode()


def triples(data: bytes) -> bytes:
    return b" ".join(b"%03o" % byte for byte in data)
