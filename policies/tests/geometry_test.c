/* The catalogue and its geometry, against the reference table and its transcripts. */
#include <string.h>

#include "migpolicy/geometry.h"
#include "policies/tests/testing.h"

static int load_reference(void **state)
{
    *state = json_load(SOURCE_DIR "/policies/tests/data/mig_geometry.json");
    return 0;
}

static int free_reference(void **state)
{
    yajl_tree_free(*state);
    return 0;
}

static struct mig_geometry *geometry_of(const struct mig_model *model)
{
    struct mig_geometry *geometry = NULL;

    assert_non_null(model);
    assert_int_equal(mig_geometry_create(model, &geometry), MIG_OK);
    return geometry;
}

static int figure(yajl_val value, const char *path)
{
    yajl_val number = json_at(value, path);

    return YAJL_IS_NUMBER(number) ? (int)YAJL_GET_INTEGER(number) : MIG_UNKNOWN;
}

static void check_profile(const struct mig_profile *profile, yajl_val expected)
{
    static const char *const engines[] = {"engines copy", "engines decoder", "engines encoder",
                                          "engines jpeg", "engines ofa"};
    uint32_t starts = 0;

    for (size_t i = 0; i < json_length(expected, "starts"); i++)
        starts |= 1U << (unsigned)json_number(json_item(expected, "starts", i), "");
    assert_string_equal(profile->name, json_string(expected, "name"));
    assert_int_equal(profile->starts, starts);
    assert_int_equal(profile->id, figure(expected, "id"));
    assert_int_equal(profile->compute_slices, figure(expected, "compute_slices"));
    assert_int_equal(profile->memory_slices, figure(expected, "memory_slices"));
    assert_int_equal(profile->max_instances, figure(expected, "max_instances"));
    assert_int_equal(profile->memory_mib, figure(expected, "memory_mib"));
    assert_int_equal(profile->multiprocessors, figure(expected, "sms"));
    assert_int_equal(profile->media_extension,
                     json_at(expected, "media_extension")->type == yajl_t_true);
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        assert_int_equal(profile->engines[i], figure(expected, engines[i]));
}

static void the_catalogue_equals_the_reference(void **state)
{
    assert_int_equal(json_length(*state, "models"), 12);
    for (size_t i = 0; i < json_length(*state, "models"); i++) {
        yajl_val expected = json_item(*state, "models", i);
        const struct mig_model *model = mig_catalogue_find(json_string(expected, "key"));

        assert_string_equal(model->architecture, json_string(expected, "architecture"));
        assert_int_equal(model->memory_mib, figure(expected, "memory_mib"));
        assert_int_equal(model->multiprocessors, figure(expected, "sms"));
        assert_int_equal(model->compute_slices, figure(expected, "compute_slices"));
        assert_int_equal(model->memory_slices, figure(expected, "memory_slices"));
        assert_int_equal(model->profile_count, json_length(expected, "profiles"));
        for (size_t j = 0; j < model->profile_count; j++)
            check_profile(&model->profiles[j], json_item(expected, "profiles", j));
        for (size_t j = 0; j < json_length(expected, "products"); j++) {
            assert_ptr_equal(
                mig_catalogue_find(json_string(json_item(expected, "products", j), "gfd_product")),
                model);
            assert_ptr_equal(
                mig_catalogue_find(json_string(json_item(expected, "products", j), "nvml_name")),
                model);
        }
    }
}

static void check_inferred_profiles(const struct mig_model *model, yajl_val expected)
{
    g_auto(GStrv) names = g_strsplit(json_string(expected, "profiles"), " ", -1);
    const char *like_name = YAJL_GET_STRING(json_at(expected, "like"));
    const struct mig_model *like = like_name ? mig_catalogue_find(like_name) : NULL;

    assert_int_equal(model->profile_count, g_strv_length(names));
    for (size_t i = 0; i < model->profile_count; i++) {
        const struct mig_profile *profile = &model->profiles[i];

        assert_string_equal(profile->name, names[i]);
        assert_int_equal(profile->multiprocessors, MIG_UNKNOWN);
        assert_int_equal(profile->max_instances, like ? like->profiles[i].max_instances : 2 - i);
        if (!like)
            continue;
        assert_int_equal(profile->starts, like->profiles[i].starts);
        assert_int_equal(profile->compute_slices, like->profiles[i].compute_slices);
        assert_int_equal(profile->memory_slices, like->profiles[i].memory_slices);
        assert_int_equal(profile->media_extension, like->profiles[i].media_extension);
    }
}

static void inferred_models_are_cut_like_their_siblings(void **state)
{
    yajl_val evidence = json_load(SOURCE_DIR "/policies/tests/data/inferred_models.json");
    size_t with_mig = 0;

    for (size_t i = 0; i < mig_catalogue_size(); i++)
        with_mig += mig_catalogue_model(i)->profile_count > 0;
    assert_int_equal(with_mig, json_length(*state, "models") + json_length(evidence, "models"));
    for (size_t i = 0; i < json_length(evidence, "models"); i++) {
        yajl_val expected = json_item(evidence, "models", i);
        const struct mig_model *model = mig_catalogue_find(json_string(expected, "name"));

        mig_geometry_destroy(geometry_of(model));
        assert_string_equal(model->architecture, json_string(expected, "architecture"));
        check_inferred_profiles(model, expected);
        for (size_t j = 0; j < json_length(expected, "products"); j++) {
            yajl_val product = json_item(expected, "products", j);
            const char *label = json_string(product, "gfd_product");

            assert_true(mig_model_is_called(model, label));
            assert_int_equal(mig_model_product(model, label)->pci_ids[0],
                             g_ascii_strtoull(json_string(product, "pci_device_id"), NULL, 0));
        }
    }
    yajl_tree_free(evidence);
}

static void h100_alone_names_no_model(void **state)
{
    (void)state;
    assert_null(mig_catalogue_find("H100"));
    assert_string_equal(mig_catalogue_find("NVIDIA H100")->name, "H100-SXM5-94GB");
}

struct census {
    const struct mig_geometry *geometry;
    uint32_t profiles;
    unsigned legal;
    unsigned maximal;
};

/* Each layout is reached once, by adding its instances from left to right. */
static void count_layouts(struct census *census, unsigned state, unsigned first_start)
{
    bool extensible = false;

    for (uint8_t profile = 0; profile < (uint8_t)mig_profile_count(census->geometry); profile++) {
        for (uint8_t start = 0; census->profiles >> profile & 1 && start < MIG_MAX_SLICES;
             start++) {
            unsigned next =
                mig_state_add(census->geometry, state, (struct mig_instance){profile, start});

            if (next == MIG_NO_STATE)
                continue;
            extensible = true;
            assert_int_equal(
                mig_state_remove(census->geometry, next, (struct mig_instance){profile, start}),
                state);
            if (start >= first_start)
                count_layouts(census, next, start + 1U);
        }
    }
    census->legal++;
    census->maximal += !extensible;
}

static struct census take_census(const struct mig_model *model, const char *family)
{
    struct mig_geometry *geometry = geometry_of(model);
    struct census census = {.geometry = geometry};

    for (unsigned i = 0; i < model->profile_count; i++) {
        const struct mig_profile *profile = &model->profiles[i];
        bool plain = !strpbrk(profile->name, "+-");
        bool classic = plain && !(profile->compute_slices == 1 && profile->memory_slices == 2);

        if (g_str_equal(family, "all") || (g_str_equal(family, "plain") ? plain : classic))
            census.profiles |= 1U << i;
    }
    count_layouts(&census, MIG_EMPTY_STATE, 0);
    mig_geometry_destroy(geometry);
    return census;
}

static void an_h100_has_298_classic_layouts_and_723_with_the_two_slice_1g(void **state)
{
    struct census classic = take_census(mig_catalogue_find("H100-SXM5-80GB"), "classic");
    struct census plain = take_census(mig_catalogue_find("H100-SXM5-80GB"), "plain");

    (void)state;
    assert_int_equal(classic.legal, 298);
    assert_int_equal(classic.maximal, 19);
    assert_int_equal(plain.legal, 723);
    assert_int_equal(plain.maximal, 78);
}

static void every_model_has_the_reference_layout_counts(void **state)
{
    for (size_t i = 0; i < json_length(*state, "models"); i++) {
        yajl_val model = json_item(*state, "models", i);

        for (const char *const *family = (const char *[]){"classic", "plain", "all", NULL}; *family;
             family++) {
            struct census census =
                take_census(mig_catalogue_find(json_string(model, "key")), *family);
            yajl_val expected = json_at(json_at(model, "layouts"), *family);

            assert_int_equal(census.legal, figure(expected, "legal"));
            assert_int_equal(census.maximal, figure(expected, "maximal"));
        }
    }
}

/* Write the arrangement as "3g.40gb@4 2g.20gb@0", or "impossible". */
static void check_arrangement(const char *model_name, const char *profiles, const char *expected)
{
    const struct mig_model *model = mig_catalogue_find(model_name);
    struct mig_geometry *geometry = geometry_of(model);
    g_auto(GStrv) names = g_strsplit(profiles, " ", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    struct mig_instance instances[MIG_MAX_SLICES];
    size_t count = g_strv_length(names);

    for (size_t i = 0; i < count; i++)
        instances[i].profile = (uint8_t)mig_model_find_profile(model, names[i]);

    bool possible = mig_arrange(geometry, instances, count);

    for (size_t i = 0; possible && i < count; i++)
        g_string_append_printf(text, "%s%s@%u", i ? " " : "",
                               model->profiles[instances[i].profile].name, instances[i].start);
    assert_string_equal(possible ? text->str : "impossible", expected);
    mig_geometry_destroy(geometry);
}

static void fixed_layouts_get_the_starts_that_the_driver_gives(void **state)
{
    (void)state;
    check_arrangement("H100-SXM5-80GB", "1g.10gb 2g.20gb 1g.10gb 3g.40gb",
                      "3g.40gb@4 2g.20gb@0 1g.10gb@2 1g.10gb@3");
    check_arrangement("H100-SXM5-80GB", "1g.10gb 1g.10gb 1g.10gb 1g.10gb",
                      "1g.10gb@6 1g.10gb@4 1g.10gb@5 1g.10gb@0");
    check_arrangement("A100-SXM4-40GB", "3g.20gb 4g.20gb", "4g.20gb@0 3g.20gb@4");
    check_arrangement("A100-SXM4-40GB", "4g.20gb 3g.20gb", "4g.20gb@0 3g.20gb@4");
    check_arrangement("A100-SXM4-80GB", "2g.20gb 2g.20gb 1g.10gb", "2g.20gb@4 2g.20gb@0 1g.10gb@6");
    check_arrangement("A30-24GB", "1g.6gb+me 2g.12gb+me", "impossible");
    check_arrangement("A100-SXM4-40GB", "4g.20gb 2g.10gb 2g.10gb", "impossible");
}

static void slice_7_is_stranded_beside_a_1g_at_6(void **state)
{
    struct mig_geometry *geometry = geometry_of(mig_catalogue_find("H100-SXM5-80GB"));

    (void)state;
    assert_int_equal(mig_stranded_slices(geometry, MIG_EMPTY_STATE), 0);
    assert_int_equal(mig_stranded_slices(geometry, mig_state_add(geometry, MIG_EMPTY_STATE,
                                                                 (struct mig_instance){0, 6})),
                     1U << 7);
    assert_int_equal(mig_stranded_slices(geometry, mig_state_add(geometry, MIG_EMPTY_STATE,
                                                                 (struct mig_instance){0, 5})),
                     0);
    assert_int_equal(mig_state_add(geometry, MIG_EMPTY_STATE, (struct mig_instance){0, 7}),
                     MIG_NO_STATE);
    mig_geometry_destroy(geometry);
}

static void a_models_own_limits_bind_before_its_slices_do(void **state)
{
    const struct mig_profile profiles[] = {
        {.name = "1g.1gb",
         .compute_slices = 1,
         .memory_slices = 1,
         .starts = 0xF,
         .max_instances = 2},
        {.name = "2g.1gb",
         .compute_slices = 2,
         .memory_slices = 1,
         .starts = 0xF,
         .max_instances = 4},
    };
    struct mig_model model = {.name = "small",
                              .compute_slices = 3,
                              .memory_slices = 4,
                              .profiles = profiles,
                              .profile_count = 2};
    struct mig_geometry *geometry = geometry_of(&model);

    (void)state;
    assert_int_equal(mig_room_for(geometry, MIG_EMPTY_STATE, 0), 2);
    assert_int_equal(mig_room_for(geometry, MIG_EMPTY_STATE, 1), 1);
    mig_geometry_destroy(geometry);
    model.memory_slices = 3;
    assert_int_equal(mig_geometry_create(&model, &geometry), MIG_BAD_MODEL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_catalogue_equals_the_reference),
        cmocka_unit_test(inferred_models_are_cut_like_their_siblings),
        cmocka_unit_test(h100_alone_names_no_model),
        cmocka_unit_test(an_h100_has_298_classic_layouts_and_723_with_the_two_slice_1g),
        cmocka_unit_test(every_model_has_the_reference_layout_counts),
        cmocka_unit_test(fixed_layouts_get_the_starts_that_the_driver_gives),
        cmocka_unit_test(slice_7_is_stranded_beside_a_1g_at_6),
        cmocka_unit_test(a_models_own_limits_bind_before_its_slices_do),
    };

    return cmocka_run_group_tests(tests, load_reference, free_reference);
}
