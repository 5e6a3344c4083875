"""Output for the screen's tests: short scenes, and the queries that programs send."""

LINES = "".join(f"line {number}\r\n" for number in range(9))

# Each is made for 20 columns by 6 rows, and is about one thing that a terminal keeps.
SCENES = {
    "attributes": (
        "\x1b[1mb\x1b[2md\x1b[22;3mi\x1b[0;4mu\x1b[4:3;58;5;9mc\x1b[21;58:2::1:2:3mw\x1b[0;5mk"
        "\x1b[7mv\x1b[8mh\x1b[0;9ms\x1b[53mo\x1b[0;31;102mp\x1b[38;5;200;48;2;9;8;7mr\x1b[m."
    ),
    "gaps after styled text": "\x1b[7ma\x1b[m\tb\x1b[4;31mc\x1b[3Cd\x1b[m@\r\n" + LINES,
    "rows of colour alone": "\x1b[44m\x1b[2K\n\x1b[48;2;1;2;3mab\x1b[K\n\x1b[5X\x1b[m\r\n" + LINES,
    "blank rows": "top" + "\r\n" * 9 + "\x1b[2Ax",
    "long lines": "\x1b[32m" + "0123456789" * 5 + "\x1b[m\r\n" + "x" * 20 + "\r\n" + "y" * 81,
    "wrapping on a coloured pen": LINES + "\x1b[41m" + "r" * 25 + "\x1b[m\r\nnext",
    "gaps in a wrapped line": "a" * 45 + "\x1b[2;2H\x1b[1K\x1b[3;3H\x1b[K\x1b[5H" + LINES,
    "wide characters at the margin": "a" * 19 + "漢字\r\n" + "b" * 18 + "🎉c\r\n" + "界" * 21,
    "styled wide character at the margin": "a" * 19 + "\x1b[4;42m漢\x1b[m\r\n" + LINES,
    "combining marks": "e\u0301\u0323 漢\u0301 \x1b[31mo\u0308\x1b[m\x1b[2Cx\x1b[20Gu\u0308z",
    "cursor on half of a wide character": "a漢字\b\b\b\x1b[mx",
    "erasing as a wrap is pending": "a" * 19 + "\x1b[31m\x1b[Kb\x1b[m\x1b[Kc",
    "repeats": "\x1b(Bab\x1b[5b\x1b[33m─\x1b[30b",
    "links": (
        "\x1b]8;;https://a.test/\x1b\\one 漢\x1b]8;id=2;https://b.test/?q;r\x07\x1b[1mtwo"
        "\x1b]8;;\x1b\\\x1b[m plain\r\n" + LINES
    ),
    "scroll region": LINES + "\x1b[2;4r\x1b[4Ha\nb\nc\x1b[2H\x1bMd\x1b[L\x1b[2M\x1b[T\x1b[Se\x1b[r",
    "scroll region at the top": LINES + "\x1b[1;3r\x1b[3Ha\r\nb\r\nc\r\nd\x1b[r\x1b[6He",
    "origin mode": "\x1b[3;5r\x1b[?6ha\x1b[2;19Hbcd\n\ne\x1b[9;1Hf\x1b[?6lg",
    "saved cursor": "\x1b[3;4H\x1b[1;35m\x1b7\x1b[m\x1b[Ha\x1b8b\x1b[5;6H\x1b[s\x1b[Hc\x1b[ud",
    "alternate screen": (
        LINES + "\x1b[36m$ \x1b[?1049h\x1b[m\x1b[Hfull\x1b[3;3H\x1b7\x1b[Hx\x1b8y\x1b[?1049lback"
    ),
    "alternate screen on a coloured pen": "\x1b[41m\x1b[?1049ha\x1b[?1049l\x1b[?1049hb",
    "older alternate screens": "a\x1b7\x1b[?47hb\x1b[2J\x1b[?47l\x1b8c\x1b[?1047hd\x1b[?1047le",
    "alternate screen entered twice": "a\x1b[?47hold\x1b[?47l\x1b[?47hnew\x1b[?47l",
    "input modes": "\x1b[?1;2004h\x1b=\x1b[?25l\x1b[?45h\x1b[20ha\nb\x1b[20l\x1b>\x1b[?1l\x1b[?25h",
    "mouse modes": (
        "\x1b[?9h\x1b[?1003h\x1b[?1000h\x1b[?1016h\x1b[?1006h\x1b[?1002l\x1b[?1002;1015h\x1b[?1016l"
    ),
    "insert mode": "abcdef\r\x1b[4hXY\x1b[2@\x1b[P\x1b[20GZ!\x1b[4l",
    "no autowrap": "\x1b[?7l" + "0123456789" * 2 + "abc\r\nd\x1b[?7h",
    "line drawing": "\x1b(0lqk\x1b(Bq\x1b)0\x0exq\x0fq\x1b*0\x1bnq\x0f",
    "tab stops": "\x1b[3g\x1b[4G\x1bH\x1b[13G\x1bH\r\ta\tb\x1b[4G\x1b[g\r\n\tc\x1b[Zd",
    "cursor shape": "\x1b[5 q\x1b[?12h\x1b[2 q\x1b[?12l\x1b[0 q",
    "colours": (
        "\x1b]4;1;#102030;2;rgb:ff/00/80\x07\x1b]10;#111;#222\x1b\\\x1b]12;#eeeeee\x07"
        "\x1b]12;default\x07\x1b]104;1\x07\x1b]111\x07\x1b]104\x07\x1b]4;2;#abcdef\x07"
    ),
    "title": "\x1b]0;first\x07\x1b]2;第二; part\x1b\\\x1b]2;\x07",
    "clearing": LINES + "\x1b[H\x1b[2Ja\x1b[3Jb\x1b#8\x1b[3;3H\x1b[1J\x1b[5;5H\x1b[J",
    "full reset": LINES + "\x1b[?1049h\x1b[?1000;2004h\x1b[31m\x1b[3 qa\x1bcb",
    "soft reset": "\x1b[2;4r\x1b[?1;2004h\x1b[?7;25l\x1b[4h\x1b[31m\x1b(0\x1b[3;3H\x1b7q\x1b[!pq",
    "interrupted sequences": "a\x1b[3\n1mb\x1b[4\x18c\x1b[4\x1b[1md\x1b]2;t\x1b[me\x1bP1;2\x1af",
    "what xterm.js lacks": (
        "\x1b[?69h\x1b[?2027h👩\u200d🚀\x1b]66;s=2;x\x07ab\x1b]133;A\x07c\x1b[?3hd"
    ),
}

# Each query, and the reply of a fresh terminal of 80 by 24.
ANSWERED = {
    b"\x1b[c": b"\x1b[?62;22c",
    b"\x1b[0c": b"\x1b[?62;22c",
    b"\x1bZ": b"\x1b[?62;22c",
    b"\x1b[>c": b"\x1b[>0;276;0c",
    b"\x1b[=c": b"\x1bP!|00000000\x1b\\",
    b"\x1b[>0q": b"\x1bP>|Conductor\x1b\\",
    b"\x1b[5n": b"\x1b[0n",
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[?6n": b"\x1b[?1;1R",
    b"\x1b[?996n": b"\x1b[?997;1n",
    b"\x1b[4$p": b"\x1b[4;2$y",
    b"\x1b[?7$p": b"\x1b[?7;1$y",
    b"\x1b[?2026$p": b"\x1b[?2026;2$y",
    b"\x1b[?2027$p": b"\x1b[?2027;0$y",
    b"\x1b[?2031$p": b"\x1b[?2031;0$y",
    b"\x1b[?2048$p": b"\x1b[?2048;0$y",
    b"\x1b[11t": b"\x1b[1t",
    b"\x1b[13t": b"\x1b[3;0;0t",
    b"\x1b[14t": b"\x1b[4;384;640t",
    b"\x1b[16t": b"\x1b[6;16;8t",
    b"\x1b[18t": b"\x1b[8;24;80t",
    b"\x1b[19t": b"\x1b[9;24;80t",
    b"\x1b[20t": b"\x1b]L\x1b\\",
    b"\x1b[21t": b"\x1b]l\x1b\\",
    b"\x1bP$qm\x1b\\": b"\x1bP1$r0m\x1b\\",
    b"\x1bP$qr\x1b\\": b"\x1bP1$r1;24r\x1b\\",
    b"\x1bP$qs\x1b\\": b"\x1bP0$r\x1b\\",
    b"\x1bP+q436f;4d73\x1b\\": b"\x1bP1+r436f=323536\x1b\\\x1bP0+r4d73\x1b\\",
    b"\x1b]4;196;?\x07": b"\x1b]4;196;rgb:ffff/0000/0000\x07",
    b"\x1b]10;?\x1b\\": b"\x1b]10;rgb:d7d7/dada/e0e0\x1b\\",
    b"\x1b]11;?\x07": b"\x1b]11;rgb:0b0b/0c0c/0e0e\x07",
    b"\x1b]12;?\x07": b"\x1b]12;rgb:d7d7/dada/e0e0\x07",
    b"\x1b]52;c;?\x07": b"\x1b]52;c;\x07",
    b"\x1b]7501;?\x1b\\": b"\x1b]7501;?\x1b\\",
}

# What would make some terminal speak, and gets no answer from ours.
UNANSWERED = [
    b"\x05",
    b"\x1b[?u",
    b"\x1b[>7u",
    b"\x1b[?4m",
    b"\x1b[?15n",
    b"\x1b[x",
    b"\x1b[?1;1;0S",
    b"\x1b[1;1;1;1;1;1*y",
    b"\x1b[?2031h",
    b"\x1b[?2048h",
    b"\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\",
    b"\x1bPtmux;\x1b\\",
    b"\x1b]17;?\x07",
    b"\x1b]21;foreground=?\x1b\\",
    b"\x1b]22;?__current__\x1b\\",
    b"\x1b]99;i=1:p=?;\x1b\\",
    b"\x1b]1337;Capabilities\x1b\\",
    b"\x1b]1337;ReportCellSize\x07",
]
