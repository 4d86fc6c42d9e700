// Command lines as NVIDIA's samples read them: --name and --name=value, with any number of dashes.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define EXIT_WAIVED 2
#define STRCASECMP strcasecmp
#define STRNCASECMP strncasecmp
#define SPRINTF sprintf
#define SSCANF sscanf

// The value of the last such option, which may be empty. Null if there is none.
inline const char *__lab_option(int argc, const char **argv, const char *name) {
    for (const size_t size = strlen(name); --argc > 0;) {
        const char *word = argv[argc] + strspn(argv[argc], "-");
        if (!strncasecmp(word, name, size) && (!word[size] || word[size] == '=')) return word + size + !!word[size];
    }
    return nullptr;
}
inline bool checkCmdLineFlag(int argc, const char **argv, const char *name) { return __lab_option(argc, argv, name); }
inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name) {
    return atoi(__lab_option(argc, argv, name) ?: "0");
}
inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name) {
    return atof(__lab_option(argc, argv, name) ?: "0");
}
inline bool getCmdLineArgumentString(int argc, const char **argv, const char *name, char **value) {
    return *value = (char *)__lab_option(argc, argv, name);
}

inline char *sdkFindFilePath(const char *name, const char *) {
    const char *const folders[] = {"./", "./data/", "../", "../data/"};
    for (const char *folder : folders) {
        char *path = strcat(strcpy((char *)malloc(strlen(folder) + strlen(name) + 1), folder), name);
        if (!access(path, R_OK)) return path;
        free(path);
    }
    return nullptr;
}
