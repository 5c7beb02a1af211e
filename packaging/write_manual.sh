#!/bin/bash
# Prints the man page of the given tensorstep program, made from its own --help.
set -euo pipefail
program=$1

# One --help text as roff. Terms start in the third column, and their descriptions in the 31st or on the next line.
help_as_roff() {
    "$program" "$@" --help | sed -e 's/\\/\\e/g' | awk '
        function roff(text) { gsub(/-/, "\\-", text); gsub(/\047/, "\\(aq", text); return "\\&" text }
        /^Usage: / { print ".PP\n\\fB" roff(substr($0, 8)) "\\fR"; next }
        /^[A-Z][a-z]+:$/ { section = $0; print ".PP\n" $0; next }
        !NF { next }
        !section { print roff($0); next }
        section == "Examples:" { print ".RS 4\n" roff(substr($0, 3)) "\n.RE"; next }
        /^   / { sub(/^ +/, ""); print roff($0); next }
        {
            alone = length($0) <= 30 || substr($0, 30, 1) != " " || substr($0, 31, 1) !~ /[A-Z]/
            term = alone ? substr($0, 3) : substr($0, 3, 28)
            sub(/ +$/, "", term)
            print ".TP\n\\fB" roff(term) "\\fR"
            if (!alone) print roff(substr($0, 31))
        }'
}

cat <<EOF
.TH TENSORSTEP 1 "" "$("$program" --version)"
.nh
.ad l
.SH NAME
tensorstep \\- visualizer and step debugger for TensorFlow Lite (LiteRT) models
.SH DESCRIPTION
EOF
help_as_roff
echo .SH SUBCOMMANDS
"$program" --help | awk '/^[^ ]/ { inside = ($0 == "Subcommands:") } inside && /^  [a-z]/ { print $1 }' |
    while read -r subcommand; do
        echo ".SS $subcommand"
        help_as_roff "$subcommand"
    done
cat <<'EOF'
.SH EXIT STATUS
.IP 0 4
Done.
.IP 1
A file is unreadable or invalid, or a node failed.
.IP 2
Wrong usage.
.IP 3
Stopped at a null registration.
.IP 4
Stopped at a breakpoint, or a check that was asked for failed.
.SH ENVIRONMENT
.TP
.B TENSORSTEP_LIBTENSORFLOW
The TensorFlow library that runs Flex operators, if it is not on the loader's path.
.TP
.B TENSORSTEP_WAIT_FOR_DEBUGGER
If 1, the process of each plugin and of TensorFlow prints its number, and waits for a debugger before its first node.
EOF
