# Writes OUTPUT, a C file that defines NAME as the text of INPUT without its comments.
file(READ "${INPUT}" text)
string(REGEX REPLACE "//[^\n]*" "" text "${text}")
string(REPLACE "\\" "\\\\" text "${text}")
string(REPLACE "\"" "\\\"" text "${text}")
string(REPLACE "\n" "\\n\"\n\"" text "${text}")
file(WRITE "${OUTPUT}" "const char ${NAME}[] =\n\"${text}\";\n")
