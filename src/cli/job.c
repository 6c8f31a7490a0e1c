#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

/* A graph under construction. After the first failure, further calls do nothing. */
typedef struct builder {
    stoker_graph *graph;
    int node;
    stoker_error error;
} builder;

/* `input` is a node whose first output to take, or -1. */
static int add(builder *self, const char *operator_name, stoker_device device, int input) {
    if (!self->error.status)
        stoker_graph_add_node(self->graph, operator_name, NULL, device, &self->node, &self->error);
    if (!self->error.status && input >= 0)
        stoker_graph_add_input(self->graph, self->node, (stoker_edge){input, 0}, &self->error);
    return self->node;
}

static void set_numbers(builder *self, const char *argument, const double *values, size_t count) {
    if (!self->error.status)
        stoker_graph_set_numbers(self->graph, self->node, argument, values, count, &self->error);
}

#define SET(self, argument, ...)                                                                   \
    set_numbers(self, argument, (const double[]){__VA_ARGS__},                                     \
                sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static void set_strings(builder *self, const char *argument, const char *const *values,
                        size_t count) {
    if (!self->error.status)
        stoker_graph_set_strings(self->graph, self->node, argument, values, count, &self->error);
}

static const char *const PHOTOS[] = {"*.jpg", "*.jpeg", "*.png", "*.webp", "*.bmp",  "*.pnm",
                                     "*.ppm", "*.pgm",  "*.pbm", "*.tif",  "*.tiff", "*.gif"};

static int is_photo(const struct dirent *entry) {
    for (size_t i = 0; i < sizeof PHOTOS / sizeof *PHOTOS; i++)
        if (fnmatch(PHOTOS[i], entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0)
            return 1;
    return 0;
}

/* Photos that lie directly in the folder are the data set; without any, its subfolders are. */
static int add_reader(builder *self, const char *folder) {
    add(self, "readers.file", STOKER_CPU, -1);
    set_strings(self, "file_root", &folder, 1);
    set_strings(self, "file_filters", PHOTOS, sizeof PHOTOS / sizeof *PHOTOS);
    SET(self, "random_shuffle", 1);

    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_photo, alphasort);
    const char **names = count > 0 ? calloc((size_t)count, sizeof *names) : NULL;
    for (int i = 0; names && i < count; i++)
        names[i] = entries[i]->d_name;
    if (names)
        set_strings(self, "files", names, (size_t)count);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(names);
    return self->node;
}

static void add_job(builder *self, const cli_options *options, bool for_preview) {
    stoker_device device = options->on_gpu ? STOKER_GPU : STOKER_CPU;
    int files = add_reader(self, options->folder);
    int coin = options->validation ? -1 : add(self, "random.coin_flip", STOKER_CPU, -1);
    int images = add(self, options->validation ? "decoders.image" : "decoders.image_random_crop",
                     options->on_gpu ? STOKER_MIXED : STOKER_CPU, files);
    SET(self, "adjust_orientation", 1);
    if (!options->validation)
        SET(self, "num_attempts", 100);

    images = add(self, "resize", device, images);
    if (options->validation)
        SET(self, "resize_shorter", 256);
    else
        SET(self, "size", CLI_CROP_SIDE, CLI_CROP_SIDE);

    images = add(self, "crop_mirror_normalize", device, images);
    SET(self, "crop", CLI_CROP_SIDE, CLI_CROP_SIDE);
    if (for_preview) {
        SET(self, "dtype", STOKER_UINT8);
        set_strings(self, "output_layout", (const char *[]){"HWC"}, 1);
    } else {
        SET(self, "mean", 123.675, 116.28, 103.53);
        SET(self, "std", 58.395, 57.12, 57.375);
    }
    if (!self->error.status && coin >= 0)
        stoker_graph_set_per_sample(self->graph, images, "mirror", (stoker_edge){coin, 0},
                                    &self->error);
    if (!self->error.status)
        stoker_graph_add_output(self->graph, (stoker_edge){images, 0},
                                for_preview ? STOKER_CPU : device, &self->error);
}

static void print_warnings(stoker_pipeline *pipeline) {
    for (const char *warning; (warning = stoker_pipeline_take_warning(pipeline));)
        fprintf(stderr, "stoker: warning: %s\n", warning);
}

stoker_pipeline *cli_open_job(const cli_options *options, int batch_size, bool for_preview) {
    builder self = {.graph = stoker_graph_create()};
    if (!self.graph)
        self.error = (stoker_error){STOKER_ERROR_MEMORY, "out of host memory"};
    add_job(&self, options, for_preview);

    stoker_options settings = STOKER_OPTIONS_INIT;
    settings.batch_size = batch_size;
    settings.threads = options->threads;
    settings.seed = options->seed;
    settings.memory_limit = (size_t)(options->megabytes * 1e6);
    stoker_pipeline *pipeline = NULL;
    if (self.error.status)
        stoker_graph_destroy(self.graph);
    else
        stoker_pipeline_create(self.graph, &settings, &pipeline, &self.error);
    if (pipeline)
        print_warnings(pipeline);
    else
        fprintf(stderr, "stoker: %s\n", self.error.message);
    return pipeline;
}

const stoker_batch *cli_next_batch(stoker_pipeline *pipeline) {
    const stoker_batch *batch = NULL;
    stoker_error error;
    if (stoker_pipeline_schedule(pipeline, 0, &error) ||
        stoker_pipeline_next(pipeline, -1, &batch, &error))
        fprintf(stderr, "stoker: %s\n", error.message);
    print_warnings(pipeline);
    return batch;
}
